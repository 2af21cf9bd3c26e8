"""Parks the arm, and looks from there."""

from collections.abc import Callable

import numpy as np

from play_core.errors import Interrupted, MotionRefused, MotionStopped, NeedsPerson
from play_core.play.robot import Robot
from play_core.sensing import Observation
from play_core.settings import PlaySettings

_STILL_RAD = 0.01


def look_from_home(
    robot: Robot,
    settings: PlaySettings,
    stopping: Callable[[], bool],
    on_status: Callable[[str], None],
    scene: Observation | None,
) -> Observation:
    """A view with the arm parked, which the gate has too. `scene` will do if it is one, and is fresh."""
    arm, problem = robot.arm, ""
    for _ in range(settings.looks + 1):
        if stopping():
            raise Interrupted
        state = arm.state()
        if scene is None or state.stamp_s - scene.stamp_s > settings.snapshot_age_s:
            on_status("looking")
            scene = robot.cameras.observe()
        arm.set_scene(scene)
        try:
            arm.park(stopping)
            if np.abs(arm.state().positions_rad - state.positions_rad).max() < _STILL_RAD:
                return scene
        except (MotionRefused, MotionStopped) as error:
            problem = f": {error}"
        scene = None
    raise NeedsPerson(f"the arm cannot park{problem}; free it, and take out whatever it holds")
