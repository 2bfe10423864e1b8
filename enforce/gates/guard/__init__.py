"""The write guard, which judges an agent's tool call before it runs."""
