"""A project folder: making one, checking its data, and running its flow or its ablations."""
