"""`python load_with_lerobot.py ROOT OUT.npz` saves every frame as LeRobot's own loader gives it."""

import sys

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

root, out = sys.argv[1:]
frames = LeRobotDataset("local/play", root, delta_timestamps={"action": [0, 0.1]}, video_backend="pyav")
items = [frames[index] for index in range(len(frames))]
np.savez(out, **{key: np.array([np.asarray(item[key]) for item in items]) for key in items[0]})
