"""One module for each agent harness, with all of its facts."""
