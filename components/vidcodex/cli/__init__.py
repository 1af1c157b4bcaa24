"""Thin commands over the API. Results go to stdout, and progress and warnings to stderr."""
