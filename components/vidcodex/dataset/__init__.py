"""Annotation tables: read, clean and split them, or generate a sample."""
