"""Backbones: load, export and run them, and cache their features."""
