"""Run the Compose stack with no Docker engine, as processes in Linux namespaces."""
