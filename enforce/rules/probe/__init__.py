"""What the probe reads from syntax: code that is fitted to its tests, and the small changes to try on a line."""
