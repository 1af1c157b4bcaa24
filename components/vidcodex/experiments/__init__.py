"""Experiments on reduced features: one trial of the search, and the controls."""
