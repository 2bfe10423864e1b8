"""`tdd ping`: one question to a live agent, through its tmux pane."""
