"""Trials laid out by hand, on one rig for each task."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import make_pose
from play_core.motion.arm import GatedArm
from play_rigs.trials.referee import TrialReferee
from play_rigs.trials.rig import TrialRig
from play_rigs.trials.route import Route
from play_rigs.trials.starts import Draw, Start, draw_viewing
from play_rigs.trials.tasks import TASKS
from play_rigs.trials.world import workshop


@cache
def _rig(name):
    return TrialRig(TASKS[name], workshop().robot)


def on_table(task, name, x_m, y_m, yaw_rad=0.0):
    height_m = TASKS[task].scene.things[name].size_m[2] / 2
    return make_pose((x_m, y_m, height_m), Rotation.from_euler("z", yaw_rad))


def laid_out(task, start, push=None, number=0):
    """The rig at that start, and its referee."""
    start = start if isinstance(start, Start) else Start(start)
    rig = _rig(task)
    rig.begin(start, draw_viewing(TASKS[task].scene, Draw(task, 0, number)), push)
    pushed = start.slid(push.names, push.offset_m) if push else None
    return rig, TrialReferee(TASKS[task], rig, start, pushed)


def route(rig):
    return Route(rig.state().base_from_tcp)


def follow(rig, chunk):
    """Through the gate, which is shown only a far corner of the table, so that it lets mistakes through."""
    arm, seen = GatedArm(rig, workshop().kinematics, workshop().safety), rig.observe()
    for view in seen.views.values():
        view.depth_m[~(view.points_m()[..., 0] > 0.85)] = np.nan
    arm.set_scene(seen)
    arm.execute(chunk)
