"""Register a run's bundle, compare it with the champion at the gates, and tell what happened."""
