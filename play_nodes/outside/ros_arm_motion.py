"""One path at a `FollowJointTrajectory` controller, from its first goal until the arm is at rest."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from play_core.geometry.poses import Array
from play_core.motion.rates import PERIOD_S, RateLimits
from play_core.motion.transitions import braked
from play_nodes.convert import time_from_msg
from play_nodes.outside.joints import Sample
from play_nodes.outside.ros_arm_goals import Goal, trajectory_goal
from play_rigs.hardware.ros_arm_settings import RosArmSettings

_STILL_RAD_S = 0.02
_SETTLING_S = 1.0
# An answer this quick tells well enough when the first goal began.
_PROMPT_S = 0.01
# Joint states are frozen if no bit of them changes for this long after the target has gone this far.
_FROZEN_S = 0.2
_FROZEN_RAD = 0.01


@dataclass(frozen=True)
class Controller:
    """`max_lag_rad` is how far the arm may be from its target for the path still to be changed."""

    client: Any
    joint_names: tuple[str, ...]
    settings: RosArmSettings
    braking_limits: RateLimits
    max_lag_rad: float

    @property
    def name(self) -> str:
        return f"the controller at {self.settings.trajectory_action}"


class Motion:
    """Not thread-safe. Times are on the controller's clock, unless they are deadlines.

    The first goal starts on arrival, so that no delay can make the arm skip rows. A goal that changes the
    path is stamped a little ahead and begins on the old path: the one form that Humble's, Jazzy's and later
    controllers all join without a jump.

    Attributes:
        goal: The latest that was accepted, or the first.
        change: A later goal that has not been answered yet, and its path.
        is_timed: Whether it is known when each row is due, without which the path cannot be changed.
        is_reflex: Whether the controller ended the motion of its own accord.
        is_cancelled: Whether the controller was left to stop as it sees fit, and so somewhere off the path.
        is_overruled: Whether another program cancelled it.
        loss: Why the controller can no longer be relied on.
    """

    def __init__(
        self, controller: Controller, path_rad: Array, request: Any, sample: Sample, force_limit_n: float
    ) -> None:
        self.path_rad, self.row, self.ending = path_rad, 0.0, ""
        self.change: tuple[Goal, Array] | None = None
        self.is_over = self.is_timed = self.is_reflex = self.is_cancelled = self.is_frozen = False
        self.is_overruled = False
        self.loss: str | None = None
        self._controller, self._force_limit_n = controller, force_limit_n
        self._lead_in_s = time_from_msg(request.trajectory.points[0].time_from_start) + PERIOD_S
        self._sample, self._is_braking = sample, False
        self._unchanged = sample.positions_rad, path_rad[0]
        self._suspect_s: float | None = None
        self._settled_by_s: float | None = None
        self._row_0_s: float | None = None
        self._sent_s = time.monotonic()
        self.goal = self._first_goal = Goal(controller.client, request)

    @property
    def target_rad(self) -> Array:
        row, share = divmod(self.row, 1)
        here_rad, next_rad = self.path_rad.take([int(row), int(row) + 1], axis=0, mode="clip")
        return np.asarray(here_rad + share * (next_rad - here_rad))

    def brake(self, reason: str) -> None:
        if not self.is_over:
            self.ending = self.ending or reason
            self._brake_if_due()

    def cancel(self, reason: str) -> None:
        if not self.is_over:
            self.ending, self.is_cancelled = self.ending or reason, True
            self.goal.cancel()
            if self.change:
                self.change[0].cancel()

    def prepare_change(self, path_rad: Array, spare_s: float) -> Callable[[], Any] | None:
        """What builds the goal for a new path in `spare_s`, or None if it differs from this one too soon."""
        if not self._can_change() or self.ending:
            return None
        row = self._row_in(spare_s)
        shared = slice(row + 2)
        if row + 1 >= min(len(path_rad), len(self.path_rad)):
            return None
        if not np.array_equal(path_rad[shared], self.path_rad[shared]):
            return None
        stamp_s = self._due_s(row)
        return lambda: trajectory_goal(self._controller.joint_names, path_rad, row, stamp_s)

    def spare_s(self, request: Any) -> float:
        """How much more than the lead is left before a goal is due."""
        due_s = time_from_msg(request.trajectory.header.stamp)
        return due_s - self._now_s() - self._controller.settings.lead_s

    def send_change(self, request: Any, path_rad: Array) -> Goal | None:
        if (
            not self._can_change()
            or self.ending
            or self.spare_s(request) < -self._controller.settings.lead_s / 2
        ):
            return None
        self.change = Goal(self._controller.client, request), path_rad
        return self.change[0]

    def watch(self, sample: Sample | None) -> None:
        """Take in what the controller has said, and the latest sample if there is a good one."""
        if self.is_over:
            return
        self._sample = sample or self._sample
        self._take_answers()
        if sample and self._row_0_s is not None and not self.is_cancelled:
            row = (sample.stamp_s - self._row_0_s) / PERIOD_S
            self.row = min(max(self.row, row), len(self.path_rad) - 1)
            self._check_frozen(sample)
        if sample and not sample.contact_force_n <= self._force_limit_n:
            force_n, limit_n = sample.contact_force_n, self._force_limit_n
            self.brake(f"the contact force reached {force_n:.1f} N; the limit is {limit_n:.0f}")
        if self.goal.ended.is_set() and not self.change:
            self._finish(sample)
        else:
            self._check_controller()
            self._brake_if_due()

    def _take_answers(self) -> None:
        goal = self.goal
        if goal is self._first_goal and goal.accepted:
            if self._row_0_s is None:
                self._row_0_s = self._now_s() - (time.monotonic() - goal.heard_s) + self._lead_in_s
                self.is_timed = goal.heard_s - self._sent_s < _PROMPT_S
            # The controller's own account is exact, and follows a speed slider.
            feedback = goal.feedback
            if (
                feedback
                and not self.change
                and (elapsed_s := time_from_msg(feedback.desired.time_from_start))
            ):
                self._row_0_s = time_from_msg(feedback.header.stamp) - elapsed_s + self._lead_in_s
                self.is_timed = True
        if self.change and self.change[0].accepted is not None:
            (goal, path_rad), self.change = self.change, None
            if goal.accepted:
                self.goal, self.path_rad = goal, path_rad
                self.row = min(self.row, len(path_rad) - 1)
            elif self._is_braking:
                self.cancel(self.ending)

    def _finish(self, sample: Sample | None) -> None:
        goal, name = self.goal, self._controller.name
        if not goal.accepted:
            self.ending = f"{name} rejected the path; activate it, check arm.joint_names, and read its log"
            self.is_over = self.is_cancelled = True
        elif goal.was_cancelled and not self.is_cancelled:
            self.ending = f"another program cancelled the motion at {name}"
            self.is_over = self.is_overruled = self.is_cancelled = True
        elif not (goal.succeeded or self.is_cancelled):
            cause = goal.result.error_string or f"error code {goal.result.error_code}"
            self.ending = f"{name} aborted the motion: {cause}"
            self.is_over = self.is_reflex = self.is_cancelled = True
        else:
            self._settled_by_s = self._settled_by_s or time.monotonic() + _SETTLING_S
            is_due = self.is_cancelled or self.row == len(self.path_rad) - 1
            is_still = sample is not None and np.abs(sample.velocities_rad_s).max() < _STILL_RAD_S
            self.is_over = (is_due and is_still) or time.monotonic() > self._settled_by_s
            if self.is_over and not is_due:
                self.ending, self.is_cancelled = f"{name} ended the motion early", True

    def _check_controller(self) -> None:
        controller, goal = self._controller, self.change[0] if self.change else self.goal
        timeout_s = controller.settings.answer_timeout_s
        is_silent = time.monotonic() - goal.heard_s > timeout_s
        is_overdue = self._row_0_s is not None and self._now_s() > self._due_s(len(self.path_rad)) + timeout_s
        if not controller.client.server_is_ready():
            self._lose(f"{controller.name} vanished during a motion; start it again")
        # A controller need not give feedback, so silence means something only if it has given some.
        elif is_silent and (goal.accepted is None or goal.feedback or is_overdue or self.is_cancelled):
            self._lose(f"{controller.name} fell silent during a motion; check that it is running")
        elif is_overdue:
            self.cancel(f"{controller.name} did not bring the arm to the end of the path")
            self.is_over = self.is_reflex = True

    def _lose(self, reason: str) -> None:
        self.cancel(reason)
        self.loss, self.is_over = reason, True

    def _check_frozen(self, sample: Sample) -> None:
        """joint_state_publisher, for one, goes on stamping the last positions that it heard."""
        positions_rad, target_rad = self._unchanged
        if not np.array_equal(sample.positions_rad, positions_rad):
            self._unchanged, self._suspect_s = (sample.positions_rad, self.target_rad), None
        elif np.abs(self.target_rad - target_rad).max() > _FROZEN_RAD:
            self._suspect_s = self._suspect_s or sample.stamp_s
            if sample.stamp_s > self._suspect_s + _FROZEN_S:
                self.is_frozen = True
                self.cancel("the joint states are frozen")

    def _brake_if_due(self) -> None:
        """A goal that is on its way has to be answered first, since it decides what the path is."""
        if not self.ending or self._is_braking or self.is_cancelled or self.change or self._row_0_s is None:
            return
        self._is_braking, row = True, self._row_in(0.0)
        if row < 0 or not self._can_change():
            self.cancel(self.ending)
        elif len(path_rad := braked(self.path_rad, row + 1, self._controller.braking_limits)) < len(
            self.path_rad
        ):
            request = trajectory_goal(self._controller.joint_names, path_rad, row, self._due_s(row))
            self.change = Goal(self._controller.client, request), path_rad

    def _can_change(self) -> bool:
        """A new goal sets out from the measured position, so an arm that lags would leap to catch up."""
        is_running = self.is_timed and not (self.change or self.goal.ended.is_set())
        lag_rad = np.abs(self._sample.positions_rad - self.target_rad).max()
        return is_running and bool(lag_rad <= self._controller.max_lag_rad)

    def _now_s(self) -> float:
        return time.time() - self._sample.offset_s

    def _due_s(self, row: int) -> float:
        assert self._row_0_s is not None
        return self._row_0_s + row * PERIOD_S

    def _row_in(self, spare_s: float) -> int:
        """The first row that a goal sent that much later can still begin at."""
        due_s = self._now_s() + spare_s + self._controller.settings.lead_s
        return math.ceil((due_s - self._due_s(0)) / PERIOD_S)
