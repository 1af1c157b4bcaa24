"""Decode and sample frames, the same way in training and in scoring."""
