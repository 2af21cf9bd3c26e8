"""What every simulated rig does alike: its clock, its listeners, and turning commands into time steps."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Self

import numpy as np

from play_core.errors import BadInput, PlayError
from play_core.geometry.poses import Array
from play_core.motion.drive import JointBlock
from play_core.sensing import ArmState, Observation
from play_rigs.assets.layout import random_layout
from play_rigs.referee import BodyTruth
from play_rigs.robot import Robot
from play_rigs.scene import Scene
from play_rigs.streams import Streams

SETTLING_S = 0.2
_GRIP_TIMEOUT_S = 3.0
_GRIP_CHECK_S = 0.02
_STILL_FINGER_M_S = 0.001
_MAX_CATCH_UP_S = 0.1


class SimulatedRig(ABC):
    """Implements `Cameras` and `Drive` for the robot, and `World` for the referee and the demonstrator.

    The clock advances only while the arm moves or waits. Use it from one thread. The listeners, which may
    be replaced at any time, are called from inside `follow`, `grip` and `wait`; that they listen has no
    effect on the physics or on later snapshots.

    Args:
        real_time: Never let rig time run faster than the wall clock.

    Attributes:
        unwatched: Cameras that `frames` may leave out, to save time.
    """

    _target_rad: Array
    _target_rad_s: Array
    _owed_s: float

    def __init__(
        self, scene: Scene, robot: Robot, timestep_s: float, streams: Streams | None, real_time: bool
    ) -> None:
        self.on_state: Callable[[ArmState], None] | None = None
        self.on_frames: Callable[[Observation], None] | None = None
        self._scene, self._robot, self._streams = scene, robot, streams or Streams()
        self._timestep_s, self._real_time = timestep_s, real_time
        self._steps, self._wall_due_s = 0, 0.0
        self.unwatched: Collection[str] = ()
        self._hold(np.array(robot.home_rad))

    @abstractmethod
    def observe(self) -> Observation:
        """Full-size RGB-D views."""

    @abstractmethod
    def frames(self) -> Observation:
        """Small views, as `on_frames` gets them."""

    @abstractmethod
    def state(self) -> ArmState: ...

    @abstractmethod
    def truth(self) -> Mapping[str, BodyTruth]: ...

    @abstractmethod
    def arrange(self, poses: Mapping[str, Array]) -> None:
        """As `World.arrange`. It takes no rig time."""

    @abstractmethod
    def save_state(self) -> dict[str, Any]:
        """The clock, the arm and every thing, as plain JSON values."""

    @abstractmethod
    def restore_state(self, state: Mapping[str, Any]) -> None:
        """Continue from `save_state` of a rig with the same scene and robot. The arm holds its target."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _advance(
        self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array, frames_due: bool
    ) -> None:
        """Take a time step for each row of targets. With `frames_due`, `frames` is called next."""

    @abstractmethod
    def _drive_fingers(self, force_n: float | None) -> None: ...

    @abstractmethod
    def _finger_speed_m_s(self) -> float: ...

    @property
    def time_s(self) -> float:
        return round(self._steps * self._timestep_s, 9)

    def reset(self, seed: int) -> None:
        """Start again: the clock at zero, the arm at home, and the things and the noise as the seed says."""
        self._steps = 0
        rng = np.random.default_rng(seed)
        layout_rng, self._snapshot_rng, self._stream_rng, self._torque_rng = rng.spawn(4)
        self.arrange(self._first_layout(layout_rng))

    def _first_layout(self, rng: np.random.Generator) -> Mapping[str, Array]:
        return random_layout(self._scene, rng)

    def follow(self, block: JointBlock) -> ArmState:
        # A block need not end on a physics step; what is left over is owed to the next one.
        end_s = self._owed_s + block.period_s * len(block.positions_rad)
        steps = int(end_s / self._timestep_s + 1e-6)
        times_s = (np.arange(steps) + 0.5) * self._timestep_s - self._owed_s
        self._track(*targets_at(times_s, block, self._target_rad, self._target_rad_s))
        self._target_rad, self._target_rad_s = (
            block.positions_rad[-1].copy(),
            block.velocities_rad_s[-1].copy(),
        )
        self._owed_s = end_s - steps * self._timestep_s
        return self.state()

    def grip(self, force_n: float | None) -> ArmState:
        if force_n is not None and not 0 < force_n < np.inf:
            raise PlayError(f"the gripper cannot grasp with {force_n} N")
        self._drive_fingers(force_n)
        still_checks = 0
        for _ in range(round(_GRIP_TIMEOUT_S / _GRIP_CHECK_S)):
            self.wait(_GRIP_CHECK_S)
            still_checks = still_checks + 1 if self._finger_speed_m_s() < _STILL_FINGER_M_S else 0
            if still_checks == 3:
                break
        return self.state()

    def wait(self, duration_s: float) -> None:
        """Let time pass while the arm holds its last target."""
        self._hold(self._target_rad)
        self._track(*self._holding(duration_s))

    def _hold(self, target_rad: Array) -> None:
        self._target_rad, self._target_rad_s, self._owed_s = target_rad, np.zeros_like(target_rad), 0.0

    def _holding(self, duration_s: float) -> tuple[Array, Array, Array]:
        still = np.zeros((round(duration_s / self._timestep_s), len(self._target_rad)))
        return self._target_rad + still, still, still

    def _track(self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array) -> None:
        """Step from one tick of the streams to the next, listened to or not."""
        state_due, frames_due = (
            self._ticks(len(positions_rad), rate_hz)
            for rate_hz in (self._streams.state_rate_hz, self._streams.frame_rate_hz)
        )
        start = 0
        for last in range(len(positions_rad)):
            if not (state_due[last] or frames_due[last] or last == len(positions_rad) - 1):
                continue
            rows, on_frames = slice(start, last + 1), self.on_frames if frames_due[last] else None
            # Kept current, so that the next block starts where an interrupted one stopped.
            self._target_rad, self._target_rad_s = positions_rad[last], velocities_rad_s[last]
            self._advance(
                positions_rad[rows], velocities_rad_s[rows], accelerations_rad_s2[rows], bool(on_frames)
            )
            self._pass(last + 1 - start)
            start = last + 1
            if self.on_state and state_due[last]:
                self.on_state(self.state())
            if on_frames:
                on_frames(self.frames())

    def _ticks(self, steps: int, rate_hz: float) -> Array:
        """Which of the coming steps end a period of that rate."""
        periods = (self._steps + np.arange(steps + 1)) * rate_hz * self._timestep_s
        return np.diff((periods + 1e-6).astype(int)) > 0

    def _pass(self, steps: int) -> None:
        self._steps += steps
        if self._real_time:
            now_s = time.monotonic()
            self._wall_due_s = max(self._wall_due_s, now_s - _MAX_CATCH_UP_S) + steps * self._timestep_s
            time.sleep(max(0.0, self._wall_due_s - now_s))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def targets_at(
    times_s: Array, block: JointBlock, start_rad: Array, start_rad_s: Array
) -> tuple[Array, Array, Array]:
    """Positions, velocities and accelerations that long after the target before the block."""
    positions_rad = np.vstack([start_rad, block.positions_rad])
    velocities_rad_s = np.vstack([start_rad_s, block.velocities_rad_s])
    if not (np.isfinite(positions_rad).all() and np.isfinite(velocities_rad_s).all()):
        raise PlayError("the drive was given a joint target that is not finite")
    progress = times_s / block.period_s
    knot = np.clip(progress.astype(int), 0, len(block.positions_rad) - 1)
    share = (progress - knot)[:, None]
    gain_rad_s = np.diff(velocities_rad_s, axis=0)[knot]
    return (
        positions_rad[knot] + share * np.diff(positions_rad, axis=0)[knot],
        velocities_rad_s[knot] + share * gain_rad_s,
        gain_rad_s / block.period_s,
    )


def misfit(things: Iterable[str]) -> BadInput:
    """For a saved state, of those things, that a rig cannot go on from."""
    return BadInput(
        f"saved simulator state: is of another scene or robot (with {', '.join(things)}); "
        "resume with the same ones, or start afresh"
    )
