"""What runs vidcodex on servers. None of it is in the wheel."""
