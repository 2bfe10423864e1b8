"""One module for each command of the loop. None imports another."""
