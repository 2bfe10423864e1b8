"""The internals of the `tdd` command. No name in this package is a public interface."""
