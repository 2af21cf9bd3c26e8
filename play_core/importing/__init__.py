"""Makes demos of what other tools have recorded. docs/data.md describes it."""
