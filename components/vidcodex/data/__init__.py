"""Annotation tables: read, validate and split them, or generate a sample."""
