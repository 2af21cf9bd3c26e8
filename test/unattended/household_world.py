"""The household scene, to be laid out by hand."""

from functools import cache

import numpy as np
from builders import settings_with
from scipy.spatial.transform import Rotation

from play_core.demos.task import read_tasks
from play_core.geometry.poses import make_pose
from play_core.perception.perceiver import Perceiver
from play_rigs.assets.layout import random_layout, resting_height_m
from play_rigs.rig_file import load_rig
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene

SCENE, ROBOT, SAFETY = load_scene(), load_robot("panda"), load_rig("mujoco").safety
SETTINGS = settings_with(perception={"grounding_demos": 1})


def on_table(name, x_m, y_m, turn=("z", 0), rise_m=0.0):
    height_m = resting_height_m(SCENE, name, "table", {}) + rise_m
    return make_pose([x_m, y_m, height_m], Rotation.from_euler(*turn, degrees=True))


def lay_out(rig, **poses):
    rig.arrange(
        random_layout(SCENE, np.random.default_rng(0), {"bowl": "shelf", "pineapple": "shelf"}) | poses
    )
    rig.wait(1.0)


@cache
def perceiver_of(folder):
    return Perceiver(read_tasks(folder), SETTINGS.perception)
