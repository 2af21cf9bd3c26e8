"""A script that demonstrates a scene's tasks from the simulator's ground truth."""

from play_rigs.demonstrator.recording import scripted_tasks

__all__ = ["scripted_tasks"]
