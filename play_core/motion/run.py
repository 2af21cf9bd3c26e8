"""Sends one plan to a drive, watches the arm follow it, and brakes on every way out."""

import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress

import numpy as np

from play_core.errors import MotionCancelled, MotionRefused, MotionStopped
from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.motion.drive import PRESSED, Command, Drive, JointBlock
from play_core.motion.gate import Gate, Grip, Move, Plan
from play_core.motion.rates import PERIOD_S
from play_core.motion.scene import Scene
from play_core.motion.settings import SafetySettings
from play_core.motion.stream import Stream
from play_core.motion.transitions import braked, replaced
from play_core.sensing import ArmState

# A pressed arm rings, so its force does not fall evenly as it backs away.
_RINGING_N = 10.0
# However short the blocks are, listeners hear no more often than this, since they may be across a network.
_ROWS_A_REPORT = 10


def force_limit_n(safety: SafetySettings, force_n: float) -> float:
    """The limit for an arm that is pressed with that force already: it may fall, but not rise."""
    return max(safety.max_contact_force_n, force_n + _RINGING_N)


class Run:
    """One thread calls `finish`. Any thread may call `replace`.

    Attributes:
        state: The drive's latest.
        scene: As the gripper commands so far have left it.
        obstructed: Whether it was stopped by the contact force or the tracking error.
    """

    def __init__(
        self,
        drive: Drive,
        gate: Gate,
        plan: Plan,
        state: ArmState,
        scene: Scene,
        on_command: Callable[[Command], None] | None,
    ) -> None:
        self.state = state
        self.scene = scene
        self.obstructed = False
        self._drive = drive
        self._gate = gate
        self._on_command = on_command
        self._stream = Stream(plan, gate.safety.block_s, gate.safety.near_block_s)
        self._lock = threading.RLock()
        self._ending = False
        self._drive_failed = False
        self._braked_rad: Array | None = None
        self._unreported_rad: list[Array] = []
        self._unreported_stamp_s = state.stamp_s

    @property
    def commanded_rad(self) -> Array | None:
        """The last target that the drive took, or None if it failed and so may be anywhere."""
        with self._lock:
            return self._braked_rad if self._drive_failed else self._stream.positions_rad[self._stream.row]

    def finish(self, cancelled: Callable[[], bool], on_progress: Callable[[float], None]) -> None:
        """Send every step."""
        limit_n = np.inf
        try:
            while True:
                limit_n = min(limit_n, force_limit_n(self._gate.safety, self.state.contact_force_n))
                if not self._stream.is_done and cancelled():
                    raise MotionCancelled("the motion was cancelled")
                if not self._send_next():
                    return
                if fault := self._fault(limit_n):
                    self.obstructed = True
                    raise MotionStopped(fault)
                with self._lock:
                    is_due = self._stream.is_at_rest or len(self._unreported_rad) >= _ROWS_A_REPORT
                    share = self._stream.progress
                if is_due:
                    self._report_targets()
                    on_progress(share)
        except BaseException:
            # Where a failed drive stopped is unknown, so braking targets could make it jump.
            if not self._drive_failed:
                self._brake()
            # The listener hears only once the arm has stopped, since it may be what failed.
            self._report_targets()
            raise
        finally:
            self._ending = True

    def replace(self, chunk: Chunk) -> None:
        stream, lead_rows = self._stream, round(self._gate.safety.replace_lead_s / PERIOD_S)
        # With no lead the drive waits for the plan, which only a rig that owns the clock can do.
        with nullcontext() if lead_rows else self._lock:
            with self._lock:
                if self._ending:
                    raise MotionRefused("the running chunk has ended, so there is none to replace")
                self._gate.check_age(self.scene, self.state.stamp_s)
                positions_rad, near, scene = stream.positions_rad, stream.near, self.scene
                row = min(stream.row + lead_rows, len(positions_rad) - 1)
            plan = replaced(self._gate, Move(positions_rad, near), row, chunk, scene)
            with self._lock:
                if self._ending or stream.positions_rad is not positions_rad or stream.row > row:
                    raise MotionRefused("the arm had moved on by the time that the replacement was checked")
                stream.switch(plan)

    def _fault(self, limit_n: float) -> str | None:
        force_n = self.state.contact_force_n
        if not force_n <= limit_n:
            return f"{PRESSED} {force_n:.1f} N; the limit is {limit_n:.0f}"
        target_rad = self.state.target_rad
        if target_rad is None:
            target_rad = self._stream.positions_rad[self._stream.row]
        limit_rad = self._gate.safety.max_tracking_error_rad
        return self._gate.offset_fault(self.state.positions_rad, target_rad, limit_rad)

    def _brake(self) -> None:
        stream = self._stream
        with self._lock:
            self._ending = True
            positions_rad = braked(stream.positions_rad, stream.row, self._gate.braking_limits)
            stream.switch([Move(positions_rad, np.zeros(len(positions_rad), dtype=bool))])
        # A real arm has passed the point where these targets begin, and brakes by itself instead.
        with suppress(MotionStopped):
            while self._send_next():
                pass

    def _send_next(self) -> bool:
        """Whether there was anything left to send."""
        stamp_s = self.state.stamp_s
        with self._lock:
            step = self._stream.take()
            held_rad = self._stream.positions_rad
            if step is None:
                self._ending = True
                return False
            if isinstance(step, Grip):
                # Inside the lock, so that a replacement is planned for the hand as the grip leaves it.
                self._grip(step, held_rad[0])
        if isinstance(step, Grip):
            self._report(stamp_s, 0.0, held_rad)
        else:
            self._follow(step)
            if not self._unreported_rad:
                self._unreported_stamp_s = stamp_s
            self._unreported_rad.extend(step.positions_rad)
        return True

    def _grip(self, grip: Grip, positions_rad: Array) -> None:
        # The scene changes only if the fingers do: a halted arm still holds its load.
        gripped = self._gate.gripped(self.scene, grip, positions_rad)
        self.state = self._drive.grip(self._gate.safety.grasp_force_n if grip.grasping else None)
        self.scene = self._gate.scenes.measured(gripped, self.state.gripper_width_m)

    def _follow(self, block: JointBlock) -> None:
        try:
            self.state = self._drive.follow(block)
        except (KeyboardInterrupt, SystemExit):
            self.state = self._drive.state()
            # A drive with a target of its own is braking already.
            self._braked_rad = self.state.target_rad
            self._drive_failed = self._braked_rad is not None
            with self._lock:
                self._stream.rewind(block, self.state.positions_rad)
            raise
        except MotionStopped:
            self._drive_failed = True
            self.state = self._drive.state()
            self._braked_rad = self.state.target_rad
            self.obstructed |= self.state.contact_force_n > self._gate.safety.max_contact_force_n
            raise
        except Exception:
            self._drive_failed = True
            raise

    def _report_targets(self) -> None:
        targets_rad, self._unreported_rad = self._unreported_rad, []
        if targets_rad:
            self._report(self._unreported_stamp_s, PERIOD_S, np.array(targets_rad))

    def _report(self, stamp_s: float, period_s: float, positions_rad: Array) -> None:
        if self._on_command is not None:
            poses = self._gate.kinematics.tcp_pose(positions_rad)
            self._on_command(Command(stamp_s, period_s, positions_rad, poses, self.scene.grasping))
