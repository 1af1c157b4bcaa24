"""Register a run's bundle, decide whether it becomes the champion, and tell what happened."""
