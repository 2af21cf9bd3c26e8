"""Records one scripted demo, in a worker. A change here needs a new `recording._VERSION`."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np

from play_core.demos.demo import write_demo
from play_core.errors import PlayError
from play_core.motion.settings import SafetySettings
from play_rigs.assets.cache import cached_folder
from play_rigs.demonstrator.performance import DemoFailed, perform
from play_rigs.kinematics import UrdfKinematics
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.robot import Robot
from play_rigs.scene import Scene
from play_rigs.streams import Streams

_RATE_HZ = 15
_TRIES = 12


@cache
def _workshop(scene_json: str, robot: Robot) -> tuple[MujocoRig, UrdfKinematics]:
    """Built once in each worker. The scene comes as JSON because it is not hashable."""
    rig = MujocoRig(Scene.model_validate_json(scene_json), robot, streams=Streams(state_rate_hz=_RATE_HZ))
    return rig, UrdfKinematics(robot)


def record(
    demo_folder: Path, task_name: str, number: int, scene: Scene, robot: Robot, safety: SafetySettings
) -> None:
    """Each try's seed depends on the task's name and the demo's number alone, whoever records it."""

    def fill(folder: Path) -> None:
        rig, kinematics = _workshop(scene.model_dump_json(), robot)
        for attempt in range(_TRIES):
            seed = zlib.crc32(f"{task_name}/{number}/{attempt}".encode())
            rig.reset(seed)
            try:
                demo = perform(
                    rig, kinematics, safety, scene, scene.tasks[task_name], np.random.default_rng(seed)
                )
            except DemoFailed as error:
                failure = str(error)
            else:
                write_demo(folder, *demo)
                return
        raise PlayError(f"the script failed at {task_name} {_TRIES} times running; the last time, {failure}")

    cached_folder(demo_folder, fill)
