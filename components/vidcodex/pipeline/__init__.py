"""The stages, the one table that defines them, and the runner."""
