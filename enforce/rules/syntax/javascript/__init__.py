"""JavaScript and TypeScript, as tree-sitter reads them."""
