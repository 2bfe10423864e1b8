"""`tdd pair`: two who share a repository take turns, keep to lanes, and agree before they build."""
