"""`tdd run`: drives the board to done with the user's own agents."""
