"""A real arm as the gate's `Drive`: it moves only while enabled, and only from where it is."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import numpy as np

from play_core.errors import Halted, MotionRefused, MotionStopped, PlayError
from play_core.geometry.poses import Array
from play_core.motion.drive import TOO_LATE, JointBlock
from play_core.motion.kinematics import Kinematics
from play_core.motion.rates import PERIOD_S
from play_core.motion.run import force_limit_n
from play_core.motion.settings import SafetySettings
from play_core.sensing import ArmState
from play_rigs.hardware.latch import Latch
from play_rigs.hardware.link import ArmLink, Mode, Reading
from play_rigs.hardware.settings import Supervision
from play_rigs.hardware.watch import Watch

_POLL_S = 0.004
# Beyond the time that a block, or braking, should take.
_PATIENCE_S = 10.0


class HardwareDrive:
    """The link follows each announced path by itself. Blocks tell it that the gate is still watching.

    `state`, `tcp_at` and `stop` may be called from any thread. Closing it leaves the link open.
    """

    def __init__(
        self,
        link: ArmLink,
        latch: Latch,
        kinematics: Kinematics,
        safety: SafetySettings,
        supervision: Supervision,
    ) -> None:
        self._link, self._latch, self._kinematics = link, latch, kinematics
        self._safety, self._supervision = safety, supervision
        self._watch = Watch(link, latch, supervision)
        self._path_rad: Array | None = None
        self._row = 0

    def state(self) -> ArmState:
        return self._watch.look().state(self._kinematics)

    def tcp_at(self, stamp_s: float) -> Array:
        """`base_from_tcp` at a recent time."""
        return self._kinematics.tcp_pose(self._watch.positions_at(stamp_s))

    def follow(self, block: JointBlock) -> ArmState:
        """Raises Halted once the arm is at rest, if it may not move."""
        try:
            return self._follow(block).state(self._kinematics)
        except BaseException:
            self._path_rad = None
            with suppress(PlayError):
                self._link.brake()
            raise

    def grip(self, force_n: float | None) -> ArmState:
        if force_n is not None and not 0 < force_n < np.inf:
            raise PlayError(f"the gripper cannot grasp with {force_n} N")
        self._watch.look()
        self._check_enabled()
        self._link.grip(force_n)
        return self.state()

    def stop(self, reason: str) -> None:
        """Begin to brake, and latch a halt."""
        try:
            self._latch.halt(reason)
        finally:
            self._link.brake()

    def close(self) -> None:
        self._watch.close()

    def _follow(self, block: JointBlock) -> Reading:
        ahead_rad = block.ahead_rad
        if not all(np.isfinite(rows).all() for rows in (block.positions_rad, ahead_rad) if rows is not None):
            raise PlayError("the drive was given a joint target that is not finite")
        if ahead_rad is not None:
            try:
                self._take(ahead_rad)
            except MotionRefused as error:
                # A refusal would say that none of the chunk has run, but earlier strokes may have.
                self._end_early(f"the arm refused a stroke: {error}")
        path_rad, first = self._path_rad, self._row + 1
        rows = slice(first, first + len(block.positions_rad))
        if (
            path_rad is None
            or block.period_s != PERIOD_S
            or not np.array_equal(path_rad[rows], block.positions_rad)
        ):
            raise PlayError("the drive was given a block that is no part of an announced path")
        self._row = rows.stop - 1
        is_last = rows.stop == len(path_rad)

        def is_over(reading: Reading) -> bool:
            self._link.keep_going()
            return reading.mode is not Mode.MOVING or (not is_last and reading.row >= self._row)

        reading = self._await(is_over, "follow its path", len(block.positions_rad) * PERIOD_S)
        if reading.ending or reading.mode in (Mode.REFLEX, Mode.GUIDED) or round(reading.row) < self._row:
            self._end_early(reading.ending or "the arm stopped by itself")
        if is_last:
            self._path_rad = None
        return reading

    def _take(self, ahead_rad: Array) -> None:
        if self._path_rad is not None:
            path_rad = np.vstack([self._path_rad[: self._row], ahead_rad])
            if not self._link.switch(path_rad):
                self._end_early(self._watch.look().ending or TOO_LATE)
            self._path_rad = path_rad
            return
        reading = self._await(lambda reading: reading.mode is not Mode.MOVING, "come to rest")
        self._check_enabled()
        if reading.mode is Mode.REFLEX:
            reading = self._recovered()
        self._check_start(ahead_rad[0], reading)
        self._link.start(ahead_rad, force_limit_n(self._safety, reading.contact_force_n))
        self._watch.expect_motion()
        self._path_rad, self._row = ahead_rad, 0

    def _check_enabled(self) -> None:
        if reason := self._latch.take():
            raise Halted(f"the arm may not move: {reason}")

    def _check_start(self, start_rad: Array, reading: Reading) -> None:
        """A path starts from the servo's target or, after a mishap, from where the arm really is."""
        off_arm_rad, off_target_rad = (
            np.abs(start_rad - one).max() for one in (reading.positions_rad, reading.target_rad)
        )
        is_smooth = min(off_arm_rad, off_target_rad) <= self._supervision.start_offset_rad
        if not (is_smooth and off_arm_rad <= self._safety.max_joint_offset_rad):
            poses = self._kinematics.tcp_pose(np.stack([start_rad, reading.positions_rad]))
            gap_mm = 1000 * np.linalg.norm(poses[0, :3, 3] - poses[1, :3, 3])
            raise MotionStopped(
                f"the arm is {off_arm_rad:.3f} rad, and its hand {gap_mm:.0f} mm, from where the path starts"
            )

    def _end_early(self, cause: str) -> NoReturn:
        self._link.brake()
        reading = self._await(lambda reading: reading.mode is not Mode.MOVING, "brake")
        self._check_enabled()
        if reading.mode is Mode.REFLEX:
            self._recovered()
            raise MotionStopped(f"the arm had a reflex, and has recovered: {reading.ending}")
        raise MotionStopped(cause)

    def _recovered(self) -> Reading:
        self._link.recover()
        reading = self._await(lambda reading: reading.mode is not Mode.REFLEX, "recover from its reflex")
        self._check_enabled()
        return reading

    def _await(self, is_done: Callable[[Reading], bool], what: str, due_s: float = 0.0) -> Reading:
        deadline_s = time.monotonic() + due_s + _PATIENCE_S
        while not is_done(reading := self._watch.look()):
            if time.monotonic() > deadline_s:
                raise PlayError(f"the arm did not {what} in {due_s + _PATIENCE_S:.0f} s")
            time.sleep(_POLL_S)
        return reading
