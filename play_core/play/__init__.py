"""The play loop and its decisions."""
