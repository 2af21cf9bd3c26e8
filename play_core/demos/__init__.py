"""Observations, demos and tasks, and the folders that hold them."""
