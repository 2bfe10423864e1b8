"""The click commands and their rendering. No decision is made here."""
