"""Optional work among several people or agents, built on the steps of the loop."""
