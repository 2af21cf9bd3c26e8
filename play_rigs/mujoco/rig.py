"""A simulated arm and its cameras, on a clock that advances only while the arm moves or waits."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

import mujoco
import numpy as np
from pydantic import NonNegativeInt, PositiveFloat

from play_core.errors import BadInput, PlayError
from play_core.files import Section, validate
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_core.motion.drive import JointBlock
from play_core.sensing import ArmState, Observation, View
from play_rigs.assets.layout import random_layout
from play_rigs.assets.noise import noisy_colour, noisy_depth
from play_rigs.mujoco.board import MountedBoard, cleared_for
from play_rigs.mujoco.bodies import put_body, read_bodies
from play_rigs.mujoco.model import TIMESTEP_S, build_model
from play_rigs.mujoco.renderer import Renderer
from play_rigs.mujoco.servo import Servo
from play_rigs.referee import BodyTruth
from play_rigs.robot import Robot
from play_rigs.scene import Scene
from play_rigs.streams import Streams

_SETTLING_S = 0.2
_GRIP_TIMEOUT_S = 3.0
_GRIP_CHECK_S = 0.02
_STILL_FINGER_M_S = 0.001
_MAX_CATCH_UP_S = 0.1


class _Saved(Section):
    format_version: Literal[1]
    things: tuple[str, ...]
    steps: NonNegativeInt
    physics: tuple[float, ...]
    target_rad: tuple[float, ...]
    grip_force_n: PositiveFloat | None


class MujocoRig:
    """Implements `Cameras` and `Drive` for the robot, and `World` for the referee and the demonstrator.

    Use it from one thread. The listeners, which may be replaced at any time, are called from inside
    `follow`, `grip` and `wait`; what they do has no effect on the physics or on later snapshots.

    Args:
        seed: Decides where things start, and the sensors' noise.
        real_time: Never let rig time run faster than the wall clock.
        board: A calibration board to show. Things that could cover it are left out of the scene.
    """

    _target_rad: Array
    _target_rad_s: Array
    _owed_s: float

    def __init__(
        self,
        scene: Scene,
        robot: Robot,
        seed: int = 0,
        *,
        streams: Streams | None = None,
        on_state: Callable[[ArmState], None] | None = None,
        on_frames: Callable[[Observation], None] | None = None,
        real_time: bool = False,
        board: MountedBoard | None = None,
    ) -> None:
        scene = cleared_for(scene, board) if board else scene
        self.on_state, self.on_frames = on_state, on_frames
        self._scene, self._robot, self._real_time = scene, robot, real_time
        self._streams = streams or Streams()
        self._model = build_model(scene, robot, board)
        self._data = mujoco.MjData(self._model)
        self._servo = Servo(self._model, self._data, robot)
        self._renderer = Renderer(self._model)
        self._closed = False
        self._wall_due_s = 0.0
        self.reset(seed)

    @property
    def time_s(self) -> float:
        return round(self._steps * TIMESTEP_S, 9)

    def reset(self, seed: int) -> None:
        """Become as a new rig with that seed: the clock at zero, the arm at home and the things laid out."""
        mujoco.mj_resetData(self._model, self._data)
        self._steps = 0
        rng = np.random.default_rng(seed)
        layout_rng, self._snapshot_rng, self._stream_rng, self._torque_rng = rng.spawn(4)
        self.arrange(random_layout(self._scene, layout_rng))

    def observe(self) -> Observation:
        """Full-size RGB-D views."""
        self._renderer.update(self._data, fine=True)
        views, rng = {}, self._snapshot_rng
        for name, sensor in self._scene.cameras.items():
            camera = sensor.calibrated(self._servo.base_from_tcp())
            rgb, depth_m = self._renderer.colour_and_depth_m(camera)
            views[name] = View(
                camera, noisy_colour(rgb, sensor.noise, rng), noisy_depth(depth_m, sensor.noise, rng)
            )
        return Observation(views, self.time_s)

    def frames(self) -> Observation:
        """Small colour views, as `on_frames` gets them."""
        self._renderer.update(self._data, fine=False)
        views = {}
        for name, sensor in self._scene.cameras.items():
            camera = sensor.calibrated(self._servo.base_from_tcp()).resized(
                self._streams.width, self._streams.height
            )
            views[name] = View(
                camera, noisy_colour(self._renderer.colour(camera), sensor.noise, self._stream_rng)
            )
        return Observation(views, self.time_s)

    def state(self) -> ArmState:
        return self._servo.measure(self.time_s, self._torque_rng)

    def follow(self, block: JointBlock) -> ArmState:
        positions_rad = np.vstack([self._target_rad, block.positions_rad])
        velocities_rad_s = np.vstack([self._target_rad_s, block.velocities_rad_s])
        if not (np.isfinite(positions_rad).all() and np.isfinite(velocities_rad_s).all()):
            raise PlayError("the drive was given a joint target that is not finite")
        # A block need not end on a physics step; what is left over is owed to the next one.
        end_s = self._owed_s + block.period_s * len(block.positions_rad)
        steps = int(end_s / TIMESTEP_S + 1e-6)
        progress = ((np.arange(steps) + 0.5) * TIMESTEP_S - self._owed_s) / block.period_s
        knot = np.clip(progress.astype(int), 0, len(block.positions_rad) - 1)
        share = (progress - knot)[:, None]
        gain_rad_s = np.diff(velocities_rad_s, axis=0)[knot]
        targets_rad = positions_rad[knot] + share * np.diff(positions_rad, axis=0)[knot]
        targets_rad_s = velocities_rad_s[knot] + share * gain_rad_s
        feedforward_nm = self._servo.feedforward_nm(targets_rad, targets_rad_s, gain_rad_s / block.period_s)
        # Kept current at each step, so that the next block starts where an interrupted one stopped.
        for step, torques_nm in enumerate(feedforward_nm):
            self._target_rad, self._target_rad_s = targets_rad[step], targets_rad_s[step]
            self._step(torques_nm)
        self._target_rad, self._target_rad_s = positions_rad[-1], velocities_rad_s[-1]
        self._owed_s = end_s - steps * TIMESTEP_S
        return self.state()

    def grip(self, force_n: float | None) -> ArmState:
        if force_n is not None and not 0 < force_n < np.inf:
            raise PlayError(f"the gripper cannot grasp with {force_n} N")
        self._servo.drive_fingers(force_n)
        still_checks = 0
        for _ in range(round(_GRIP_TIMEOUT_S / _GRIP_CHECK_S)):
            self.wait(_GRIP_CHECK_S)
            still_checks = still_checks + 1 if self._servo.finger_speed_m_s() < _STILL_FINGER_M_S else 0
            if still_checks == 3:
                break
        return self.state()

    def wait(self, duration_s: float) -> None:
        """Let time pass while the arm holds its last target."""
        for torques_nm in self._holding(duration_s):
            self._step(torques_nm)

    def _holding(self, duration_s: float) -> Array:
        self._target_rad_s, self._owed_s = np.zeros_like(self._target_rad), 0.0
        holding_nm = self._servo.feedforward_nm(self._target_rad, self._target_rad_s, self._target_rad_s)
        return np.broadcast_to(holding_nm, (round(duration_s / TIMESTEP_S), len(holding_nm)))

    def _step(self, torques_nm: Array) -> None:
        self._servo.step(torques_nm)
        self._steps += 1
        if self._real_time:
            now_s = time.monotonic()
            self._wall_due_s = max(self._wall_due_s, now_s - _MAX_CATCH_UP_S) + TIMESTEP_S
            time.sleep(max(0.0, self._wall_due_s - now_s))
        if self.on_state and self._is_tick(self._streams.state_rate_hz):
            self.on_state(self.state())
        if self.on_frames and self._is_tick(self._streams.frame_rate_hz):
            self.on_frames(self.frames())

    def _is_tick(self, rate_hz: float) -> bool:
        ticks_per_step = rate_hz * TIMESTEP_S
        return int(self._steps * ticks_per_step + 1e-6) > int((self._steps - 1) * ticks_per_step + 1e-6)

    def truth(self) -> Mapping[str, BodyTruth]:
        return read_bodies(self._model, self._data, self._scene, self._robot)

    def arrange(self, poses: Mapping[str, Array]) -> None:
        """As `World.arrange`. It takes no rig time."""
        self._servo.go_home()
        self._target_rad = np.array(self._robot.home_rad)
        for name, pose in poses.items():
            put_body(self._data, name, pose)
        self._servo.refresh()
        for torques_nm in self._holding(_SETTLING_S):
            self._servo.step(torques_nm)

    def put_arm(self, positions_rad: Array) -> None:
        """Have the arm be there at once, as if a person had guided it. It takes no rig time."""
        self._servo.jump(positions_rad)
        self._target_rad, self._target_rad_s = np.array(positions_rad), np.zeros(len(positions_rad))
        self._servo.refresh()

    def picture(self, camera: Camera) -> Array:
        """What any pinhole camera would see, without noise."""
        self._renderer.update(self._data, fine=True)
        return self._renderer.colour(camera)

    def save_state(self) -> dict[str, Any]:
        """The clock, the arm and every thing, as plain JSON values."""
        physics = np.empty(mujoco.mj_stateSize(self._model, mujoco.mjtState.mjSTATE_INTEGRATION))
        mujoco.mj_getState(self._model, self._data, physics, mujoco.mjtState.mjSTATE_INTEGRATION)
        return _Saved(
            format_version=1,
            things=tuple(self._scene.things),
            steps=self._steps,
            physics=physics.tolist(),
            target_rad=self._target_rad.tolist(),
            grip_force_n=self._servo.grip_force_n,
        ).model_dump(mode="json")

    def restore_state(self, state: Mapping[str, Any]) -> None:
        """Continue from `save_state` of a rig with the same scene and robot. The arm holds its target."""
        saved = validate(_Saved, state, "saved simulator state")
        sizes = mujoco.mj_stateSize(self._model, mujoco.mjtState.mjSTATE_INTEGRATION), len(self._target_rad)
        if saved.things != tuple(self._scene.things) or (len(saved.physics), len(saved.target_rad)) != sizes:
            raise BadInput(
                f"saved simulator state: is of another scene or robot (with {', '.join(saved.things)}); "
                "resume with the same ones, or start afresh"
            )
        mujoco.mj_setState(
            self._model, self._data, np.array(saved.physics), mujoco.mjtState.mjSTATE_INTEGRATION
        )
        self._steps, self._target_rad = saved.steps, np.array(saved.target_rad)
        self._target_rad_s, self._owed_s = np.zeros_like(self._target_rad), 0.0
        self._servo.drive_fingers(saved.grip_force_n)
        self._servo.refresh()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._renderer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
