"""The household scene on one shared Gazebo rig, laid out as in `rigs.rig_world`."""

import atexit
from functools import cache

from motion.motion_world import ROBOT
from rigs.rig_world import LAYOUT, SCENE

from play_rigs.gazebo.rig import GazeboRig


@cache
def _shared_rig():
    rig = GazeboRig(SCENE, ROBOT)
    atexit.register(rig.close)
    return rig


def gazebo_rig(**poses):
    """The shared rig as new, with `LAYOUT` but for those poses."""
    rig = _shared_rig()
    rig.on_state = rig.on_frames = None
    rig.reset(0)
    rig.arrange(LAYOUT | poses)
    return rig
