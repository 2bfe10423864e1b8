"""What lies under `.tdd/`: the config, locks, the board, the pair's log and local state."""
