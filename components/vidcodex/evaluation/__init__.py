"""Metrics, baselines and ablations. docs/method.md defines them."""
