"""A project folder: make, run, upgrade, schedule and clean it."""
