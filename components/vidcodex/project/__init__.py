"""A project folder: making one, and running its flow."""
