"""JavaScript and TypeScript projects, which run with Jest, Vitest, Mocha or `node --test`."""
