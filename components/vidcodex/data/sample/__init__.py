"""A synthetic data set of drawn baseball plays, whose true events are known."""
