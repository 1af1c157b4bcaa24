"""Experiments on reduced features: a trial of the search, the controls and the ablations."""
