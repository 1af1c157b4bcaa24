"""The hyperparameter search: a trial, its objective, and which trial wins."""
