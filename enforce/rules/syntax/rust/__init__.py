"""Rust, whose tests may share a file with the code that they test."""
