"""Processes, files, the mutex and shipped data: the code that knows the platform."""
