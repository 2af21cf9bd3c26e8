"""The only way to move an arm: every motion passes the gate, and is watched while it runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np

from play_core.errors import MotionRefused, MotionStopped
from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.motion.drive import Drive, JointBlock
from play_core.motion.gate import Gate, Grip, Move, Plan
from play_core.motion.kinematics import Kinematics
from play_core.motion.parking import plan_parking
from play_core.motion.rates import PERIOD_S
from play_core.motion.scene import Scene
from play_core.motion.settings import SafetySettings
from play_core.motion.stream import Stream
from play_core.motion.transitions import braked, replaced
from play_core.sensing import ArmState, Observation

_AT_HOME_RAD = 0.002
_CLOCK_SKEW_S = 1.0
_FORCE_NOISE_N = 3.0


@dataclass(frozen=True, eq=False)
class Command:
    """What was sent to the drive at `stamp_s`, in rig time: the command after the gate.

    Row i of `positions_rad` (N, joints) and `base_from_tcp` (N, 4, 4) is due at
    `stamp_s + (i + 1) * period_s`. A gripper command has one row, the target being held, and a period of 0.
    """

    stamp_s: float
    period_s: float
    positions_rad: Array
    base_from_tcp: Array
    grasping: bool


class GatedArm:
    """An arm behind the safety gate. `state` and `replace` may be called while another thread moves it."""

    def __init__(
        self,
        drive: Drive,
        kinematics: Kinematics,
        safety: SafetySettings,
        on_command: Callable[[Command], None] | None = None,
    ) -> None:
        self._drive = drive
        self._kinematics = kinematics
        self._safety = safety
        self._on_command = on_command
        self._gate = Gate(kinematics, safety)
        self._scene: Scene | None = None
        self._commanded_rad: Array | None = None
        self._stream: Stream | None = None
        self._stream_lock = threading.RLock()
        self._busy = threading.Lock()

    def state(self) -> ArmState:
        return self._drive.state()

    def set_scene(self, observation: Observation) -> None:
        """Take the obstacles from an observation made with the arm at rest, where it is now."""
        with self._alone():
            self._scene = self._gate.scenes.observed(observation, self._finite_state(), self._scene)

    def check(self, chunk: Chunk) -> None:
        """Raise MotionRefused if `execute` would. Moves nothing."""
        with self._alone():
            state = self._finite_state()
            self._gate.plan(chunk, self._start_rad(state), self._fresh_scene(state))

    def execute(
        self,
        chunk: Chunk,
        cancelled: Callable[[], bool] = lambda: False,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> ArmState:
        """Carry the chunk out, and any that replace it. Both callbacks run between blocks.

        Raises:
            MotionRefused: Before any motion.
            MotionStopped: After braking, on cancel, excess contact force or tracking error. The arm also
                brakes before KeyboardInterrupt or a callback's exception goes on.
        """
        with self._alone():
            state = self._finite_state()
            start_rad = self._start_rad(state)
            plan = self._gate.plan(chunk, start_rad, self._fresh_scene(state))
            return self._run(plan, start_rad, state, cancelled, on_progress)

    def replace(self, chunk: Chunk) -> None:
        """Turn from the running chunk onto this one without stopping. `execute` returns when that one ends.

        Call it from another thread, or from `on_progress`. Raises MotionRefused, and then the running
        chunk goes on.
        """
        lead_rows = round(self._safety.replace_lead_s / PERIOD_S)
        # With no lead the drive waits for the plan, which only a rig that owns the clock can do.
        with nullcontext() if lead_rows else self._stream_lock:
            with self._stream_lock:
                stream = self._stream
                if stream is None or stream.braking:
                    raise MotionRefused("no chunk is running, so there is none to replace")
                positions_rad, scene = stream.positions_rad, self._scene_at(self._latest.stamp_s)
                row = min(stream.row + lead_rows, len(positions_rad) - 1)
            plan = replaced(self._gate, positions_rad, row, chunk, scene)
            with self._stream_lock:
                if (
                    self._stream is not stream
                    or stream.braking
                    or stream.positions_rad is not positions_rad
                    or stream.row > row
                ):
                    raise MotionRefused(
                        "the arm moved on while the replacement was checked; raise replace_lead_s"
                    )
                stream.switch(plan)

    def park(self, cancelled: Callable[[], bool] = lambda: False) -> ArmState:
        """Go to the home joint positions, putting back anything held. Raises as `execute` does.

        Unlike a chunk, this may start pressed against something, or away from the last target.
        """
        with self._alone():
            state = self._finite_state()
            start_rad = self._held_rad(state)
            at_home = np.abs(start_rad - self._kinematics.home_rad).max() <= _AT_HOME_RAD
            if at_home and not self._grasping:
                self._commanded_rad = start_rad
                return state
            plan = plan_parking(self._gate, start_rad, self._fresh_scene(state))
            return self._run(plan, start_rad, state, cancelled, escaping=True)

    def wait(self, seconds: float) -> ArmState:
        """Hold still for that much rig time."""
        if not 0 <= seconds <= self._safety.max_chunk_s:
            raise MotionRefused(f"cannot wait {seconds:g} s; the range is 0 to {self._safety.max_chunk_s:g}")
        with self._alone():
            state = self._finite_state()
            hold = Move(np.tile(self._held_rad(state), (round(seconds / PERIOD_S) + 1, 1)))
            stream = Stream(hold.positions_rad[0], [hold], self._safety.block_s)
            self._latest = state
            while self._send_next(stream):
                pass
            return self._latest

    @property
    def _grasping(self) -> bool:
        return self._scene is not None and self._scene.grasping

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise MotionRefused("the arm is busy; use replace to change a running chunk")
        try:
            yield
        finally:
            self._busy.release()

    def _finite_state(self) -> ArmState:
        state = self._drive.state()
        if not np.isfinite(
            [*state.positions_rad, state.gripper_width_m, state.contact_force_n, state.stamp_s]
        ).all():
            raise MotionRefused("the arm's measured state is not finite")
        return state

    def _start_rad(self, state: ArmState) -> Array:
        """The last target, since the measured position lags and sags. Refuses if the arm is not there."""
        if self._commanded_rad is None:
            return state.positions_rad
        if fault := self._offset_fault(state, self._commanded_rad, self._safety.max_joint_offset_rad):
            raise MotionRefused(f"{fault}; park the arm first")
        return self._commanded_rad

    def _held_rad(self, state: ArmState) -> Array:
        """The last target, or where the arm is if something has moved or blocked it."""
        try:
            return self._start_rad(state)
        except MotionRefused:
            return state.positions_rad

    def _offset_fault(self, state: ArmState, target_rad: Array, limit_rad: float) -> str | None:
        offsets_rad = np.abs(state.positions_rad - target_rad)
        if (offsets_rad <= limit_rad).all():
            return None
        name = self._kinematics.joint_names[offsets_rad.argmax()]
        return f"{name} is {offsets_rad.max():.3f} rad from its target, over the limit of {limit_rad:g}"

    def _fresh_scene(self, state: ArmState) -> Scene:
        self._scene = self._gate.scenes.measured(self._scene_at(state.stamp_s), state.gripper_width_m)
        return self._scene

    def _scene_at(self, stamp_s: float) -> Scene:
        if self._scene is None or len(self._scene.points_m) == 0:
            raise MotionRefused("no scene has been observed in depth, so nothing is known to be clear")
        age_s, limit_s = stamp_s - self._scene.stamp_s, self._safety.max_scene_age_s
        if not -_CLOCK_SKEW_S <= age_s <= limit_s:
            raise MotionRefused(f"the scene is {age_s:.1f} s old, outside 0 to {limit_s:g}; observe it again")
        return self._scene

    def _run(
        self,
        plan: Plan,
        start_rad: Array,
        state: ArmState,
        cancelled: Callable[[], bool],
        on_progress: Callable[[float], None] = lambda share: None,
        escaping: bool = False,
    ) -> ArmState:
        """Send a plan. When `escaping`, a force that is already too high may fall, but not rise."""
        usual_n = self._safety.max_contact_force_n
        limit_n = max(usual_n, state.contact_force_n + _FORCE_NOISE_N) if escaping else usual_n
        if state.contact_force_n > limit_n:
            raise MotionRefused(
                f"the contact force is {state.contact_force_n:.1f} N, over {limit_n:g}; park the arm first"
            )
        stream = Stream(start_rad, plan, self._safety.block_s)
        self._latest, self._commanded_rad, self._stream = state, start_rad, stream
        try:
            while True:
                if cancelled():
                    raise MotionStopped("the motion was cancelled")
                if not self._send_next(stream):
                    return self._latest
                self._watch(self._latest, limit_n)
                limit_n = max(usual_n, min(limit_n, self._latest.contact_force_n + _FORCE_NOISE_N))
                with self._stream_lock:
                    share = stream.progress
                on_progress(share)
        except BaseException:
            self._brake(stream)
            raise
        finally:
            self._stream = None

    def _watch(self, state: ArmState, limit_n: float) -> None:
        if not state.contact_force_n <= limit_n:
            raise MotionStopped(
                f"the contact force reached {state.contact_force_n:.1f} N, over the limit of {limit_n:g}"
            )
        assert self._commanded_rad is not None
        if fault := self._offset_fault(state, self._commanded_rad, self._safety.max_tracking_error_rad):
            raise MotionStopped(fault)

    def _brake(self, stream: Stream) -> None:
        with self._stream_lock:
            if stream.braking:
                return
            stream.braking = True
            stream.switch([Move(braked(stream.positions_rad, stream.row, self._gate.braking_limits))])
        while self._send_next(stream):
            pass

    def _send_next(self, stream: Stream) -> bool:
        """Send one command, if there is one left."""
        stamp_s = self._latest.stamp_s
        with self._stream_lock:
            command = stream.take()
            if command is None:
                stream.braking = True
                return False
            if isinstance(command, Grip):
                # Inside the lock, so that a replacement is planned for the hand as the grip leaves it.
                self._grip(command, stream.positions_rad[0])
        if isinstance(command, Grip):
            self._report(stamp_s, 0.0, stream.positions_rad[:1])
        else:
            self._follow(command, stream)
            self._report(stamp_s, PERIOD_S, command.positions_rad)
        return True

    def _grip(self, grip: Grip, positions_rad: Array) -> None:
        assert self._scene is not None
        self._scene = self._gate.gripped(self._scene, grip, positions_rad)
        self._latest = self._drive.grip(self._safety.grasp_force_n if grip.grasping else None)
        self._scene = self._gate.scenes.measured(self._scene, self._latest.gripper_width_m)

    def _follow(self, block: JointBlock, stream: Stream) -> None:
        self._commanded_rad = block.positions_rad[-1]
        try:
            self._latest = self._drive.follow(block)
        except KeyboardInterrupt:
            self._latest = self._drive.state()
            with self._stream_lock:
                stream.rewind(block, self._latest.positions_rad)
                self._commanded_rad = stream.positions_rad[stream.row]
            raise
        except Exception:
            # Where a failed drive stopped is unknown, so braking targets could make it jump.
            stream.braking = True
            self._commanded_rad = None
            raise

    def _report(self, stamp_s: float, period_s: float, positions_rad: Array) -> None:
        if self._on_command is not None:
            poses = self._kinematics.tcp_pose(positions_rad)
            self._on_command(Command(stamp_s, period_s, positions_rad, poses, self._grasping))
