"""What RViz and Rerun show of play. docs/watching.md describes it."""
