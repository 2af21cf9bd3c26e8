"""A running robosuite task. The robot gets a rig from it; its truth is for the script and the score."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_core.motion.arm import GatedArm
from play_rigs.kinematics import UrdfKinematics
from play_rigs.named_environment import Server
from play_rigs.robosuite.panda import load_panda, load_safety
from play_rigs.robosuite.rig import RobosuiteRig
from play_rigs.robosuite.tasks import TASKS

ENVIRONMENT = "robosuite"
# The first start installs the environment.
_STARTING_S, _ANSWER_S = 900.0, 120.0


class Suite:
    """One of `TASKS`, in a process that ends with this one. After a failure, each call raises PlayError."""

    def __init__(self, name: str) -> None:
        self.task, self._robot = TASKS[name], load_panda()
        self.kinematics = UrdfKinematics(self._robot)
        self._safety = load_safety(self.task.table_height_m)
        self._server: Server | None = Server(ENVIRONMENT, "play_rigs.robosuite.worker")
        settings = {"environment": self.task.environment, "home_rad": self._robot.home_rad}
        self._horizon_s = float(self._exchange(settings, _STARTING_S)["horizon_s"])

    def begin(self, seed: Sequence[int]) -> tuple[RobosuiteRig, GatedArm]:
        """Start an episode, which depends on the seed alone. The rig of the one before is of no more use."""
        rig = RobosuiteRig(self._ask, self._robot, self._horizon_s, self._ask("reset", seed=list(seed)))
        return rig, GatedArm(rig, self.kinematics, self._safety)

    def truth(self, *bodies: str) -> Array:
        """`base_from_body` for each of robosuite's names."""
        return np.array(self._ask("truth", bodies=bodies))

    def succeeded(self) -> bool:
        """robosuite's own check, of things as they are now."""
        return bool(self._ask("succeeded"))

    def close(self) -> None:
        if self._server:
            self._server.kill()
            self._server = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, name: str, /, **arguments: Any) -> Any:
        return self._exchange({"do": name, **arguments}, _ANSWER_S)

    def _exchange(self, message: dict[str, Any], deadline_s: float) -> Any:
        if not self._server:
            raise PlayError("robosuite has been closed")
        try:
            return self._server.exchange(message, deadline_s)
        except BaseException:
            # Its answer might still come, and be taken for the next request's.
            self.close()
            raise
