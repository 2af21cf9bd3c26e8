"""The only way to move an arm: every motion passes the gate, and is watched while it runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from play_core.errors import MotionRefused, MotionStopped
from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.motion.drive import Command, Drive
from play_core.motion.gate import Gate, Move, Plan
from play_core.motion.kinematics import Kinematics
from play_core.motion.parking import has_landed, plan_parking
from play_core.motion.rates import PERIOD_S
from play_core.motion.run import Run
from play_core.motion.scene import Scene
from play_core.motion.settings import SafetySettings
from play_core.sensing import ArmState, Observation

_AT_HOME_RAD = 0.002


def _never() -> bool:
    return False


def _ignore(share: float) -> None:
    pass


class GatedArm:
    """An arm behind the safety gate.

    While it moves, `state` and `replace` may be called from any thread, and the other methods refuse.
    """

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
        self._obstructed_rad: Array | None = None
        self._run: Run | None = None
        self._busy = threading.Lock()

    def state(self) -> ArmState:
        return self._drive.state()

    def set_scene(self, observation: Observation) -> None:
        """Take the obstacles from an observation made with the arm at rest, where it is now."""
        with self._resting() as (state, scene):
            self._scene = self._gate.scenes.observed(scene, observation, state.positions_rad)

    def check(self, chunk: Chunk) -> None:
        """Raise MotionRefused if `execute` would. Moves nothing."""
        with self._resting() as (state, scene):
            self._plan(chunk, state, scene)

    def execute(
        self,
        chunk: Chunk,
        cancelled: Callable[[], bool] = _never,
        on_progress: Callable[[float], None] = _ignore,
        is_steered: bool = False,
    ) -> ArmState:
        """Carry the chunk out, and any that replace it. Both callbacks run between blocks, steered or not.

        Raises:
            MotionRefused: Before any motion.
            MotionStopped: After braking, on cancel, excess contact force or tracking error. The arm also
                brakes before KeyboardInterrupt or a callback's exception goes on.
        """
        with self._resting() as (state, scene):
            return self._finish(self._plan(chunk, state, scene), state, scene, cancelled, on_progress)

    def replace(self, chunk: Chunk) -> None:
        """Turn from the running chunk onto this one without stopping. `execute` returns when this one ends.

        Call it from another thread, or from `on_progress`. Raises MotionRefused, and then the running
        chunk goes on.
        """
        run = self._run
        if run is None:
            raise MotionRefused("no chunk is running, so there is none to replace")
        run.replace(chunk)

    def park(self, cancelled: Callable[[], bool] = _never) -> ArmState:
        """Go to the home joint positions, putting down anything held. Raises as `execute` does.

        Unlike a chunk, this may start pressed against something, or away from the last target. If it is
        refused or stopped, observe the scene and call it again.
        """
        return self._park(cancelled, may_land=True)

    def _park(self, cancelled: Callable[[], bool], may_land: bool) -> ArmState:
        with self._resting() as (state, scene):
            held_back_rad = state.positions_rad if self._is_obstructed() else None
            if self._offset_fault(state):
                self._commanded_rad = None
            start_rad = self._start_rad(state)
            if np.abs(start_rad - self._kinematics.home_rad).max() <= _AT_HOME_RAD and not scene.grasping:
                return state
            self._gate.check_age(scene, state.stamp_s)
            plan = plan_parking(self._gate, start_rad, scene, held_back_rad)
            try:
                return self._finish(plan, state, scene, cancelled)
            except MotionStopped:
                if not (may_land and self._is_obstructed() and has_landed(self._gate, plan, self.state())):
                    raise
        return self._park(cancelled, may_land=False)

    def wait(self, seconds: float) -> ArmState:
        """Hold the last target for that much rig time. Needs no scene."""
        if not 0 <= seconds <= self._safety.max_chunk_s:
            raise MotionRefused(f"cannot wait {seconds:g} s; the range is 0 to {self._safety.max_chunk_s:g}")
        with self._resting() as (state, scene):
            rows = round(seconds / PERIOD_S) + 1
            hold = Move(np.tile(self._start_rad(state), (rows, 1)), np.zeros(rows, dtype=bool))
            return self._finish([hold], state, scene)

    @contextmanager
    def _resting(self) -> Iterator[tuple[ArmState, Scene]]:
        """Sole use of the arm, with its state and the scene as they are now."""
        if not self._busy.acquire(blocking=False):
            raise MotionRefused("the arm is busy; only replace can change a running chunk")
        try:
            state = self._drive.state()
            sensed = [*state.positions_rad, state.gripper_width_m, state.contact_force_n, state.stamp_s]
            if not np.isfinite(sensed).all():
                raise MotionRefused("the arm's measured state is not finite")
            if state.target_rad is not None:
                # A real arm may have been guided, or have recovered from a reflex, since its last motion.
                self._commanded_rad = state.target_rad
            self._scene = self._gate.scenes.resting(self._scene, state.gripper_width_m)
            yield state, self._scene
        finally:
            self._busy.release()

    def _plan(self, chunk: Chunk, state: ArmState, scene: Scene) -> Plan:
        self._gate.check_age(scene, state.stamp_s)
        if fault := self._offset_fault(state):
            raise MotionRefused(f"{fault}; park the arm first")
        force_n, limit_n = state.contact_force_n, self._safety.max_contact_force_n
        if force_n > limit_n:
            raise MotionRefused(f"the contact force is {force_n:.1f} N, over {limit_n:g}; park the arm first")
        return self._gate.plan(chunk, self._start_rad(state), scene)

    def _is_obstructed(self) -> bool:
        """Whether the target is still where an obstacle stopped the arm."""
        if self._obstructed_rad is None or self._commanded_rad is None:
            return False
        return np.allclose(self._obstructed_rad, self._commanded_rad)

    def _start_rad(self, state: ArmState) -> Array:
        """The last target if there is one, since the measured position lags and sags."""
        return state.positions_rad.copy() if self._commanded_rad is None else self._commanded_rad

    def _offset_fault(self, state: ArmState) -> str | None:
        limit_rad = self._safety.max_joint_offset_rad
        return self._gate.offset_fault(state.positions_rad, self._start_rad(state), limit_rad)

    def _finish(
        self,
        plan: Plan,
        state: ArmState,
        scene: Scene,
        cancelled: Callable[[], bool] = _never,
        on_progress: Callable[[float], None] = _ignore,
    ) -> ArmState:
        run = self._run = Run(self._drive, self._gate, plan, state, scene, self._on_command)
        try:
            run.finish(cancelled, on_progress)
        finally:
            self._run, self._scene, self._commanded_rad = None, run.scene, run.commanded_rad
            if run.obstructed:
                self._obstructed_rad = run.commanded_rad
        return run.state
