"""A Franka and its hand, each behind a process of its own."""

import math
import os
import threading
import time
from contextlib import ExitStack
from typing import Any, Self

import numpy as np

from play_core.errors import BadInput, MotionRefused, PlayError
from play_core.geometry.poses import Array
from play_core.motion.rates import PERIOD_S
from play_rigs.franka import arm_loop, hand_loop
from play_rigs.franka.bounds import JOINTS
from play_rigs.franka.channel import ARM_READING, HAND_READING, ORDERS, Board
from play_rigs.franka.child import Child, memory_file
from play_rigs.franka.facts import Facts, flange_from_tcp, protocol_of
from play_rigs.franka.paths import bounds_of, check_path, shared_rows
from play_rigs.franka.settings import FrankaSettings
from play_rigs.hardware.link import Mode, Reading
from play_rigs.robot import Robot

_CONNECTING_S = 60.0
# Longer than the processes allow themselves, so that the reason given is theirs.
_ARM_ANSWER_S = 3 * arm_loop.COMMAND_S
_HAND_ANSWER_S = hand_loop.COMMAND_S + 5
_ARM_FRESH_S, _HAND_FRESH_S = 0.05, 0.5
_MAX_GRASP_N = 70.0
_UNHOMED_M = 0.005


class FrankaLink:
    """Implements `ArmLink`. Opening raises BadInput for what a person must change, or else PlayError."""

    def __init__(self, settings: FrankaSettings, robot: Robot, watchdog_s: float) -> None:
        if len(robot.joint_names) != JOINTS:
            raise BadInput(
                f"robot: has {len(robot.joint_names)} joints, and a Franka {JOINTS}; use `robot: fr3`"
            )
        self._robot = robot
        self._bounds = bounds_of(robot.limits)
        self._name = f"the Franka at {settings.address}"
        self._sending, self._ordering, self._gripping = threading.Lock(), threading.Lock(), threading.Lock()
        self._path_rad = np.empty((0, JOINTS))
        self._kept_going_s = self._braked_s = 0.0
        self._grasp_force_n: float | None = None
        with ExitStack() as stack:
            self._path_file = stack.enter_context(memory_file("path"))
            orders_file = stack.enter_context(memory_file("orders"))
            self._orders = Board(orders_file.fileno(), ORDERS)
            shared = {"path": self._path_file.fileno(), "orders": orders_file.fileno()}
            common = settings.model_dump()
            setup = common | shared | {"bounds": self._bounds, "period_s": PERIOD_S, "watchdog_s": watchdog_s}
            self._arm = Child(
                arm_loop.__name__,
                ARM_READING,
                settings.python,
                setup | {"name": self._name},
                [*shared.values()],
            )
            stack.callback(self._arm.close)
            self._library_version = str(self._arm.ask(_CONNECTING_S)["version"])
            setup = common | {"name": f"the hand of {self._name}"}
            self._hand = Child(hand_loop.__name__, HAND_READING, settings.python, setup)
            stack.callback(self._hand.close)
            self._hand.ask(_CONNECTING_S)
            self.read()
            self._opened = stack.pop_all()

    @property
    def pid(self) -> int:
        """Of the process that runs the 1 kHz loop."""
        return self._arm.pid

    def read(self) -> Reading:
        """As `ArmLink.read`. It waits for a fresh reading while the robot recovers or is reconnected."""
        width_m = self._hand.look(time.monotonic() - _HAND_FRESH_S)[0]
        values = self._arm.look(time.monotonic() - _ARM_FRESH_S)
        positions_rad, velocities_rad_s, torques_nm, target_rad = np.reshape(
            values[: 4 * JOINTS], (4, JOINTS)
        )
        stamp_s, force_n, row = values[4 * JOINTS :][:3]
        mode, ending = (text.rstrip(b"\0").decode(errors="ignore") for text in values[-2:])
        return Reading(
            stamp_s=stamp_s,
            positions_rad=positions_rad,
            velocities_rad_s=velocities_rad_s,
            torques_nm=torques_nm,
            gripper_width_m=min(max(width_m, 0.0), self._robot.max_opening_m),
            contact_force_n=force_n,
            target_rad=target_rad,
            mode=Mode[mode],
            row=row,
            ending=ending,
        )

    def start(self, path_rad: Array, force_limit_n: float) -> None:
        asked_s = time.monotonic()
        path_rad = self._checked(path_rad)
        if not force_limit_n > 0:
            raise MotionRefused(f"the force limit must be above 0 N, not {force_limit_n:g}")
        with self._sending:
            answer = self._send(path_rad, do="start", force_limit_n=float(force_limit_n), asked_s=asked_s)
            if answer["fault"]:
                raise MotionRefused(answer["fault"])
            self._path_rad = path_rad

    def switch(self, path_rad: Array) -> bool:
        """As `ArmLink.switch`. Raises MotionRefused, and changes nothing, for a path outside the limits."""
        path_rad = self._checked(path_rad)
        with self._sending:
            if not self._send(path_rad, do="switch", shared_rows=shared_rows(self._path_rad, path_rad))[
                "switched"
            ]:
                return False
            self._path_rad = path_rad
            return True

    def keep_going(self) -> None:
        with self._ordering:
            self._kept_going_s = time.monotonic()
            self._orders.post(self._kept_going_s, self._braked_s)
        self._arm.check()

    def brake(self) -> None:
        with self._ordering:
            self._braked_s = time.monotonic()
            self._orders.post(self._kept_going_s, self._braked_s)
        self._arm.check()

    def grip(self, force_n: float | None) -> None:
        if force_n is not None and not 0 < force_n <= _MAX_GRASP_N:
            raise PlayError(
                f"the Franka Hand cannot grasp with {force_n:g} N; "
                f"set safety.grasp_force_n to at most {_MAX_GRASP_N:g}"
            )
        with self._gripping:
            _, opening_m, is_grasping = self._hand.look(time.monotonic() - _HAND_FRESH_S)
            if opening_m < _UNHOMED_M:
                raise PlayError(
                    f"the hand of {self._name} needs homing; empty it, and run `robot-play home-hand`"
                )
            if force_n is None:
                self._command_hand(do="open", width_m=min(opening_m, self._robot.max_opening_m))
            elif not (is_grasping and force_n == self._grasp_force_n):
                self._command_hand(do="grasp", force_n=float(force_n))
            self._grasp_force_n = force_n

    def home_hand(self) -> float:
        """Run the fingers through their whole travel, which drops what they hold. Gives the opening found."""
        with self._gripping:
            if not self._command_hand(do="home"):
                raise PlayError(f"the hand of {self._name} could not home; clear its fingers, and try again")
            return float(self._hand.look(0)[1])

    def recover(self) -> None:
        if fault := self._arm.ask(_ARM_ANSWER_S, do="recover")["fault"]:
            raise PlayError(f"{self._name} cannot recover: {fault}; clear the error in Desk")

    def facts(self) -> Facts:
        mean_tick_s, *columns = self._arm.look(time.monotonic() - _ARM_FRESH_S)[4 * JOINTS + 3 : -2]
        return Facts(
            library_version=self._library_version,
            server_version=protocol_of(self._library_version),
            flange_from_end_effector=np.reshape(columns, (4, 4)).T,
            flange_from_tcp=flange_from_tcp(self._robot),
            mean_tick_s=None if math.isnan(mean_tick_s) else mean_tick_s,
        )

    def close(self) -> None:
        # The arm first, since the hand may be in the middle of a command.
        self._arm.close()
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked(self, path_rad: Array) -> Array:
        path_rad = np.array(path_rad, dtype=np.float64, order="C")
        check_path(path_rad, self._bounds)
        return path_rad

    def _send(self, path_rad: Array, **request: Any) -> dict[str, Any]:
        self._arm.check()
        os.pwrite(self._path_file.fileno(), path_rad.tobytes(), 0)
        return self._arm.ask(_ARM_ANSWER_S, rows=len(path_rad), **request)

    def _command_hand(self, **request: Any) -> bool:
        """Whether the hand calls it a success. Blocked fingers are no error: the width shows them."""
        answer = self._hand.ask(_HAND_ANSWER_S, **request)
        if answer["fault"]:
            raise PlayError(
                f"the hand of {self._name} could not {request['do']}: {answer['fault']}; "
                "empty it, and run `robot-play home-hand`"
            )
        self._hand.look(time.monotonic())
        return bool(answer["succeeded"])
