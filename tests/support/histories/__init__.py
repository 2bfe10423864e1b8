"""Plays a small team through a random history whose truth is known, and asks `tdd verify` about it."""
