"""A simulated arm and its cameras, on a clock that advances only while the arm moves or waits."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import mujoco
import numpy as np
from pydantic import NonNegativeInt, PositiveFloat

from play_core.files import Section, validate
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_core.sensing import ArmState, Observation, View
from play_rigs.assets.noise import noisy_colour, noisy_depth
from play_rigs.mujoco.board import MountedBoard, cleared_for
from play_rigs.mujoco.bodies import put_body, read_bodies
from play_rigs.mujoco.model import TIMESTEP_S, body_name, build_model
from play_rigs.mujoco.renderer import Renderer
from play_rigs.mujoco.servo import Servo
from play_rigs.mujoco.watch import Watch
from play_rigs.referee import BodyTruth
from play_rigs.robot import Robot
from play_rigs.scene import Scene
from play_rigs.simulated import SETTLING_S, SimulatedRig, misfit
from play_rigs.streams import Streams


class _Saved(Section):
    format_version: Literal[1]
    things: tuple[str, ...]
    steps: NonNegativeInt
    physics: tuple[float, ...]
    target_rad: tuple[float, ...]
    grip_force_n: PositiveFloat | None


class MujocoRig(SimulatedRig):
    """The embedded simulator.

    Args:
        seed: Decides where things start, and the sensors' noise.
        board: A calibration board to show. Things that could cover it are left out of the scene.

    Attributes:
        knocks: How some cameras have moved, in their own frames, since they were calibrated. For snapshots.
    """

    def __init__(
        self,
        scene: Scene,
        robot: Robot,
        seed: int = 0,
        *,
        streams: Streams | None = None,
        real_time: bool = False,
        board: MountedBoard | None = None,
    ) -> None:
        scene = cleared_for(scene, board) if board else scene
        super().__init__(scene, robot, TIMESTEP_S, streams, real_time)
        self._model = build_model(scene, robot, board)
        self._data = mujoco.MjData(self._model)
        self._servo = Servo(self._model, self._data, robot)
        self._renderer = Renderer(self._model)
        self._closed = False
        self.knocks: Mapping[str, Array] = {}
        self.reset(seed)

    def reset(self, seed: int) -> None:
        mujoco.mj_resetData(self._model, self._data)
        super().reset(seed)

    def observe(self) -> Observation:
        self._renderer.update(self._data, fine=True)
        views, rng = {}, self._snapshot_rng
        for name, sensor in self._scene.cameras.items():
            camera = sensor.calibrated(self._servo.base_from_tcp())
            rgb, depth_m = self._renderer.colour_and_depth_m(
                replace(camera, base_from_camera=camera.base_from_camera @ self.knocks[name])
                if name in self.knocks
                else camera
            )
            views[name] = View(
                camera, noisy_colour(rgb, sensor.noise, rng), noisy_depth(depth_m, sensor.noise, rng)
            )
        return Observation(views, self.time_s)

    def frames(self) -> Observation:
        self._renderer.update(self._data, fine=False)
        views = {}
        for name, sensor in self._scene.cameras.items():
            if name in self.unwatched:
                continue
            camera = sensor.calibrated(self._servo.base_from_tcp()).resized(
                self._streams.width, self._streams.height
            )
            if self._streams.has_depth:
                rgb, exact_m = self._renderer.colour_and_depth_m(camera)
                depth_m = noisy_depth(exact_m, sensor.noise, self._stream_rng)
            else:
                rgb, depth_m = self._renderer.colour(camera), None
            views[name] = View(camera, noisy_colour(rgb, sensor.noise, self._stream_rng), depth_m)
        return Observation(views, self.time_s)

    def state(self) -> ArmState:
        return self._servo.measure(self.time_s, self._torque_rng)

    def _advance(
        self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array, frames_due: bool
    ) -> None:
        for torques_nm in self._servo.feedforward_nm(positions_rad, velocities_rad_s, accelerations_rad_s2):
            self._servo.step(torques_nm)

    def _drive_fingers(self, force_n: float | None) -> None:
        self._servo.drive_fingers(force_n)

    def _finger_speed_m_s(self) -> float:
        return self._servo.finger_speed_m_s()

    def truth(self) -> Mapping[str, BodyTruth]:
        return read_bodies(self._model, self._data, self._scene, self._robot)

    def watch(self, folder: Path) -> Watch:
        return Watch(self._model, self._data, self._robot, folder)

    def arrange(self, poses: Mapping[str, Array]) -> None:
        self._servo.go_home()
        self._hold(np.array(self._robot.home_rad))
        for name, pose in poses.items():
            put_body(self._data, name, pose)
        self._servo.refresh()
        self._advance(*self._holding(SETTLING_S), frames_due=False)

    def slide(self, names: Iterable[str], offset_m: Array) -> None:
        """Move things with no speed of their own. In small steps, whatever is in the way can stop them."""
        for name in names:
            self._data.joint(body_name(name)).qpos[:3] += offset_m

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
        saved = validate(_Saved, state, "saved simulator state")
        sizes = mujoco.mj_stateSize(self._model, mujoco.mjtState.mjSTATE_INTEGRATION), len(self._target_rad)
        if saved.things != tuple(self._scene.things) or (len(saved.physics), len(saved.target_rad)) != sizes:
            raise misfit(saved.things)
        mujoco.mj_setState(
            self._model, self._data, np.array(saved.physics), mujoco.mjtState.mjSTATE_INTEGRATION
        )
        self._steps = saved.steps
        self._hold(np.array(saved.target_rad))
        self._servo.drive_fingers(saved.grip_force_n)
        self._servo.refresh()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._renderer.close()
