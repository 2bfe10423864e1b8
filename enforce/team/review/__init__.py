"""Independent review of a green slice."""
