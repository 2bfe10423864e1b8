"""The checkpoints that git and agent harnesses call."""
