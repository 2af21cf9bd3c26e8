"""Checks of a rig's set-up and of its demos, from what the sensors give and nothing else."""
