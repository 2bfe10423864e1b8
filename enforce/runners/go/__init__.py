"""Go modules, which run with `go test`."""
