"""The stop gate, which checks an agent's work when its turn ends."""
