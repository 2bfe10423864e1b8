"""What to run for a slice, and on which tree."""
