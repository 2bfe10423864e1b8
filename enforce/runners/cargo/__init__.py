"""Rust packages and workspaces, which run with `cargo test`."""
