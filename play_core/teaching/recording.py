"""Collects a demo's samples, and gives up on it rather than leave a hole."""

import time
from collections.abc import Callable

import numpy as np

from play_core.demos.trajectory import Trajectory
from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState
from play_core.teaching.teleoperation import Teleoperation, is_same_pose, pose_fault, reconciled
from play_core.teaching.tidying import UnusableRecording

_LONGEST_S = 1800.0
# Closer samples add nothing, and their times would round to the same in the file.
_LEAST_PERIOD_S = 0.005


class Recording:
    """Call `sample` many times a second.

    A topic is sampled at the arm's stamps, since its own may be zero or from another clock.
    """

    def __init__(
        self,
        read: Callable[[], ArmState],
        kinematics: Kinematics,
        teleoperation: Teleoperation,
        max_gap_s: float,
        clock_s: Callable[[], float] = time.monotonic,
    ) -> None:
        self._read = read
        self._kinematics = kinematics
        self._teleoperation = teleoperation
        self._max_gap_s = max_gap_s
        self._clock_s = clock_s
        self._started_s = self._heard_s = clock_s()
        self._has_spoken = False
        self._stamps_s: list[float] = []
        self._measured: list[tuple[Array, float]] = []
        self._told: list[tuple[Array, float]] = []

    @property
    def duration_s(self) -> float:
        return self._stamps_s[-1] - self._stamps_s[0] if self._stamps_s else 0.0

    def sample(self) -> None:
        """Raises UnusableRecording once the arm or the topic has left a hole."""
        state, cause = None, "check its driver"
        try:
            state = self._new_state()
        except PlayError as error:
            cause = str(error)
        step_s = state.stamp_s - self._stamps_s[-1] if state and self._stamps_s else 0.0
        if (gap_s := max(self._clock_s() - self._heard_s, step_s)) > self._max_gap_s:
            raise UnusableRecording(
                f"the arm's state stopped for {gap_s:.1f} s, over --max-gap, leaving a hole: {cause}"
            )
        if self.duration_s > _LONGEST_S:
            raise UnusableRecording(f"it went on for over {_LONGEST_S / 60:g} minutes")
        if state:
            self._told.append((self._told_pose(state), self._told_width_m(state)))
            self._measured.append((state.base_from_tcp, state.gripper_width_m))
            self._stamps_s.append(state.stamp_s)
            self._heard_s = self._clock_s()

    def finish(self) -> tuple[Trajectory, list[str]]:
        """What was shown, and notes on where a topic was not believed. Raises UnusableRecording."""
        if len(self._stamps_s) < 2:
            raise UnusableRecording("it was over before anything was shown")
        times_s = np.subtract(self._stamps_s, self._stamps_s[0])
        told, measured = (
            Trajectory(times_s, *map(np.array, zip(*samples, strict=True)))
            for samples in (self._told, self._measured)
        )
        return reconciled(told, measured, self._teleoperation)

    def _new_state(self) -> ArmState | None:
        state = self._read()
        is_finite = np.isfinite([state.stamp_s, state.gripper_width_m, *state.base_from_tcp.flat]).all()
        is_new = not self._stamps_s or state.stamp_s - self._stamps_s[-1] >= _LEAST_PERIOD_S
        return state if is_finite and is_new else None

    def _told_pose(self, state: ArmState) -> Array:
        if (feed := self._teleoperation.poses) is None:
            return state.base_from_tcp
        latest, elapsed_s = feed.latest(), self._clock_s() - self._started_s
        start = self._measured[0][0] if self._measured else state.base_from_tcp
        # What it said before the start may be from before the arm was parked.
        if latest is None or latest[1] > elapsed_s:
            latest = start, elapsed_s
        elif not self._has_spoken:
            self._has_spoken = True
            fault = pose_fault(feed, latest[0], state, self._kinematics)
            if fault and not is_same_pose(latest[0], start):
                raise UnusableRecording(fault)
        pose, age_s = latest
        # Many devices publish only while they are moved. That is no hole, as long as the arm waits too.
        if age_s > self._max_gap_s and not is_same_pose(pose, state.base_from_tcp):
            raise UnusableRecording(
                f"for {age_s:.1f} s, while the arm moved, {feed.topic} {feed.silence}, leaving a hole; "
                "check its publisher, or leave out --topic to record the arm as it is measured"
            )
        return pose

    def _told_width_m(self, state: ArmState) -> float:
        width_m = feed.latest() if (feed := self._teleoperation.widths) else None
        return state.gripper_width_m if width_m is None else width_m
