"""What can be done to a running stand-in from outside. Arguments and answers are plain JSON."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from play_core.errors import BadInput, PlayError
from play_core.facts import Fact, Truth
from play_nodes.stand_in.broadcaster import Health
from play_nodes.stand_in.door import Caller
from play_nodes.stand_in.person import Act
from play_nodes.stand_in.robot import StandInRobot
from play_rigs.referee import Referee

_Poses = dict[str, list[list[float]]]


class Hooks:
    def __init__(self, robot: StandInRobot, caller: Caller) -> None:
        self._robot, self._caller = robot, caller

    def reset(self, poses: _Poses, seed: int = 0) -> None:
        """As new, with no fault and no counts, and those things at `base_from_body`."""
        robot, broadcaster = self._robot, self._robot.broadcaster
        robot.end_act()
        robot.arm.reset()
        robot.body.reset(seed)
        robot.skew_s, robot.camera_health, robot.gripper.is_jammed = 0.0, {}, False
        broadcaster.health, broadcaster.has_wrench, broadcaster.extra_force_n = "live", True, 0.0
        self.arrange(poses)

    def arrange(self, poses: _Poses) -> None:
        self._robot.body.arrange({name: np.array(pose) for name, pose in poses.items()})
        self._robot.take_up()

    def tidy(self, task: str | None = None) -> None:
        self._robot.require_no_act()
        self._robot.person.lay_out(task)
        self._robot.take_up()

    def demonstrate(self, task: str) -> Act:
        return self._robot.person.demonstrate(task)

    def board(self, camera: str, rest_s: float = 3.0) -> Act:
        return self._robot.person.show_board(camera, rest_s, self._caller.is_waiting)

    def push(self, offsets_rad: list[float]) -> Act:
        return self._robot.person.push(np.array(offsets_rad))

    def press(self, force_n: float) -> None:
        self._robot.broadcaster.extra_force_n = force_n

    def reflex(self, after_s: float = 0.0) -> None:
        """Once the running motion, or else the next, is that old."""
        self._robot.arm.reflex_after_s = after_s

    def controller(self, state: Literal["active", "inactive", "deaf", "gone"]) -> None:
        """A deaf controller rejects new goals, and goes on with the one that it has."""
        arm = self._robot.arm
        (arm.vanish if state == "gone" else arm.appear)()
        arm.blocked = f"the controller is {state}" if state in ("inactive", "deaf") else None
        if state == "inactive":
            arm.abort("Current goal cancelled during deactivate transition.")

    def gripper(self, is_jammed: bool) -> None:
        self._robot.gripper.is_jammed = is_jammed

    def joints(self, health: Health) -> None:
        self._robot.broadcaster.health = health

    def wrench(self, is_live: bool) -> None:
        self._robot.broadcaster.has_wrench = is_live

    def skew(self, seconds: float) -> None:
        self._robot.skew_s = seconds

    def camera(self, name: str, health: Health) -> None:
        self._robot.camera_health[name] = health

    def holds(self, thing: str, place: str) -> Truth:
        return Referee(self._robot.scene, self._robot.body).holds(Fact(thing, place))

    def truth(self) -> dict[str, Any]:
        robot = self._robot
        return {
            "positions_rad": robot.state.positions_rad.tolist(),
            "gripper_width_m": robot.state.gripper_width_m,
            "is_moving": robot.arm.is_moving,
            "poses": {name: body.base_from_body.tolist() for name, body in robot.body.truth().items()},
        }

    def counts(self) -> dict[str, int]:
        return self._robot.arm.tally()


def serve(robot: StandInRobot, caller: Caller) -> None:
    name = str(caller.request.get("hook"))
    try:
        if name.startswith("_") or not hasattr(Hooks, name):
            raise BadInput(f"{name}: the stand-in has no such hook")
        try:
            value = getattr(Hooks(robot, caller), name)(**caller.request.get("arguments", {}))
        except (TypeError, KeyError, ValueError) as error:
            raise BadInput(f"{name}: {error!r}") from None
        if isinstance(value, Iterator):
            robot.require_no_act()
            robot.begin(value, lambda: _part(caller))
            caller.answer()
        else:
            _part(caller, value)
    except PlayError as error:
        _part(caller, error=error)


def _part(caller: Caller, value: Any = None, error: PlayError | None = None) -> None:
    caller.answer(value, error)
    caller.close()
