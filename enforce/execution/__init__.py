"""Runs tests and checks. `TestRunService` is the only way in."""
