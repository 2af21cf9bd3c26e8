"""The stand-in's arm: physics, controllers and broadcaster, kept in step with the wall clock."""

import time
from collections.abc import Callable
from itertools import islice

import numpy as np
from rclpy.node import Node

from play_core.errors import PlayError
from play_core.motion.rates import PERIOD_S
from play_nodes.stand_in import names
from play_nodes.stand_in.body import Body
from play_nodes.stand_in.broadcaster import Broadcaster, Health
from play_nodes.stand_in.cameras import Moment
from play_nodes.stand_in.controllers import ArmController, GripperController
from play_nodes.stand_in.person import Act, Person
from play_rigs.kinematics import UrdfKinematics
from play_rigs.robot import Robot
from play_rigs.scene import Scene

# A resting arm that is further behind than this, as after a suspend, skips the time between.
_MAX_BEHIND_S = 0.5
# Periods of physics between published states. Publishing is what costs, so it thins out under load.
_MOVING_PERIODS, _RESTING_PERIODS, _MAX_PERIODS = 1, 3, 10


class StandInRobot:
    """Physics that falls behind catches up, and stamps say when a state was due, so load bends no path.

    Attributes:
        skew_s: How far the arm's clock is ahead of the machine's.
    """

    def __init__(self, node: Node, scene: Scene, robot: Robot, body: Body, seed: int, placed: bool) -> None:
        self.scene, self.body, self.kinematics = scene, body, UrdfKinematics(robot)
        self.state, self.skew_s = body.state(), 0.0
        self.camera_health: dict[str, Health] = {}
        self._time_s = time.time()
        self.arm = ArmController(
            node,
            names.JOINTS,
            robot.limits,
            lambda: (self.state, self._time_s + self.skew_s),
            lambda: time.time() + self.skew_s,
            lambda until_s: self._advance_to(min(until_s - self.skew_s, time.time())),
        )
        self.gripper = GripperController(node, body, robot.max_opening_m)
        self.broadcaster = Broadcaster(node, scene, robot, self.kinematics, placed)
        self.person = Person(scene, body, self.kinematics, seed)
        self._act: tuple[Act, Callable[[], None]] | None = None

    @property
    def due_in_s(self) -> float:
        step_s = self._least_periods * PERIOD_S
        return min(max(0.0, self._time_s + step_s - time.time()), step_s)

    def catch_up(self) -> None:
        behind_s = time.time() - self._time_s
        if behind_s < -_MAX_BEHIND_S or (behind_s > _MAX_BEHIND_S and not self.arm.is_moving):
            self._time_s = time.time() - _RESTING_PERIODS * PERIOD_S
        self._advance_to(time.time())

    def _advance_to(self, time_s: float) -> None:
        while (periods := min(int((time_s - self._time_s) / PERIOD_S), _MAX_PERIODS)) >= self._least_periods:
            self._advance(periods)

    @property
    def _least_periods(self) -> int:
        return _MOVING_PERIODS if self.arm.is_moving or self._act else _RESTING_PERIODS

    def moment(self) -> Moment:
        return Moment(self._time_s, self.body.posture(), self.person.board, self.camera_health)

    def require_no_act(self) -> None:
        if self._act:
            raise PlayError("the person is guiding the arm already; wait, or stop the other --act")

    def begin(self, act: Act, on_end: Callable[[], None]) -> None:
        self.arm.abort("the arm is being guided by hand")
        self._act, self.arm.blocked = (act, on_end), "the arm is being guided by hand"

    def end_act(self) -> None:
        if self._act:
            (_, on_end), self._act, self.arm.blocked, self.person.board = self._act, None, None, None
            on_end()

    def take_up(self) -> None:
        """Go on from where the body has been put."""
        self.arm.abort("the arm was put elsewhere by hand")
        self.state = self.body.state()
        self.arm.held_rad = self.state.positions_rad

    def _advance(self, periods: int) -> None:
        stamps_s = self._time_s + self.skew_s + PERIOD_S * np.arange(1, periods + 1)
        holds = list(islice(self._act[0], periods)) if self._act else []
        if holds:
            rows_rad = np.array([hold.positions_rad for hold in holds])
            rows_rad_s = np.array([hold.velocities_rad_s for hold in holds])
            move = self.body.carry if any(hold.is_carried for hold in holds) else self.body.track
            self.state, self.arm.held_rad = move(rows_rad, rows_rad_s), rows_rad[-1]
            self.broadcaster.publish_teleoperation(self.state, stamps_s[len(holds) - 1])
        else:
            self.end_act()
            self.state = self.body.track(*self.arm.targets(stamps_s))
        self._time_s += PERIOD_S * (len(holds) or periods)
        self.gripper.update(self.state.gripper_width_m, self._time_s)
        self.broadcaster.publish(self.state, self._time_s + self.skew_s)
