"""The `robot-play` command."""
