"""A simulated arm and its cameras in Gazebo, in lock-step with whoever commands them."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import FiniteFloat, NonNegativeInt, PositiveFloat

from play_core.errors import PlayError
from play_core.files import Section, validate
from play_core.geometry.poses import Array, position_of, rotation_of, wxyz_of
from play_core.sensing import ArmState, Observation
from play_rigs.gazebo.bodies import WATCH_S, read_bodies
from play_rigs.gazebo.cameras import SNAPSHOT, STREAM, camera_topics, read_views
from play_rigs.gazebo.controller import TIMESTEP_S, Controller, arm_model
from play_rigs.gazebo.install import ensure_gazebo
from play_rigs.gazebo.process import GazeboProcess
from play_rigs.gazebo.worker import Vector
from play_rigs.gazebo.world import build_world, check_scene, model_names
from play_rigs.referee import BodyTruth
from play_rigs.robot import Robot
from play_rigs.scene import Scene
from play_rigs.simulated import SETTLING_S, SimulatedRig, misfit
from play_rigs.streams import Streams

_PICTURE_TRIES = 5
_Pose = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class _Saved(Section):
    """`positions` are the arm's joints and then the fingers'. A pose ends in a wxyz quaternion."""

    format_version: Literal[1]
    steps: NonNegativeInt
    poses: dict[str, _Pose]
    positions: tuple[FiniteFloat, ...]
    target_rad: tuple[FiniteFloat, ...]
    grip_force_n: PositiveFloat | None


class GazeboRig(SimulatedRig):
    """Gazebo renders and reports contacts only as part of a step. So `observe`, `truth`, and `frames` outside
    a stream, each hold the arm's target for a moment that the clock leaves out.

    Args:
        seed: Decides where things start, and the sensors' noise.
    """

    def __init__(
        self,
        scene: Scene,
        robot: Robot,
        seed: int = 0,
        *,
        streams: Streams | None = None,
        real_time: bool = False,
    ) -> None:
        check_scene(scene)
        super().__init__(scene, robot, TIMESTEP_S, streams, real_time)
        arm = arm_model(robot)
        self._controller = Controller(arm, robot)
        self._last: dict[str, Any] = {}
        self.process = GazeboProcess(
            ensure_gazebo(),
            build_world(scene, robot, arm, self._streams),
            joints=robot.joint_names + robot.finger_joint_names,
            things=[model_names(scene)[name] for name in scene.things],
            cameras=camera_topics(scene, self._streams),
        )
        try:
            self.reset(seed)
        except BaseException:
            self.process.close()
            raise

    def observe(self) -> Observation:
        return self._views(SNAPSHOT, self._snapshot_rng)

    def frames(self) -> Observation:
        return self._views(STREAM, self._stream_rng)

    def _views(self, kind: str, rng: np.random.Generator) -> Observation:
        tries = 0
        while self._last["picture"] != kind or self._last["images"] is None:
            if (tries := tries + 1) > _PICTURE_TRIES:
                raise PlayError("Gazebo's cameras keep giving pictures of an earlier step")
            self._run(*self._holding(TIMESTEP_S), picture=kind)
        base_from_tcp = self._controller.base_from_tcp()
        views = read_views(self._last["images"], kind, self._scene, self._streams, base_from_tcp, rng)
        return Observation(views, self.time_s)

    def state(self) -> ArmState:
        return self._controller.measure(self.time_s, self._torque_rng)

    def truth(self) -> Mapping[str, BodyTruth]:
        if not self._last["feel"]:
            self._before = self._last["poses"]
            self._run(*self._holding(WATCH_S), feel=True)
        return read_bodies(self._scene, self._before, self._last["poses"], self._last["contacts"])

    def arrange(self, poses: Mapping[str, Array]) -> None:
        fingers = len(self._robot.finger_joint_names)
        self._drive_fingers(None)
        self._hold(np.array(self._robot.home_rad))
        self._place(
            [*self._robot.home_rad, *[self._robot.max_opening_m / fingers] * fingers],
            {
                name: np.r_[position_of(pose), wxyz_of(rotation_of(pose))].tolist()
                for name, pose in poses.items()
            },
        )

    def _place(self, positions: Vector, poses: Mapping[str, Vector]) -> None:
        indices = {name: index for index, name in enumerate(self._scene.things)}
        self.process.call(
            "place", positions=positions, poses={indices[name]: pose for name, pose in poses.items()}
        )
        self._controller.rest_at(np.array(positions))
        self._run(*self._holding(SETTLING_S))

    def save_state(self) -> dict[str, Any]:
        """As of the last step, so it works even when Gazebo has died. Velocities are left out."""
        return _Saved(
            format_version=1,
            steps=self._steps,
            poses=dict(zip(self._scene.things, self._last["poses"], strict=True)),
            positions=self._controller.positions.tolist(),
            target_rad=self._target_rad.tolist(),
            grip_force_n=self._controller.grip_force_n,
        ).model_dump(mode="json")

    def restore_state(self, state: Mapping[str, Any]) -> None:
        saved = validate(_Saved, state, "saved simulator state")
        sizes = len(self._controller.positions), len(self._target_rad)
        if (
            saved.poses.keys() != self._scene.things.keys()
            or (len(saved.positions), len(saved.target_rad)) != sizes
        ):
            raise misfit(saved.poses)
        self._steps = saved.steps
        self._drive_fingers(saved.grip_force_n)
        self._hold(np.array(saved.target_rad))
        self._place(saved.positions, saved.poses)

    def close(self) -> None:
        self.process.close()

    def _advance(
        self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array, frames_due: bool
    ) -> None:
        self._run(
            positions_rad, velocities_rad_s, accelerations_rad_s2, picture=STREAM if frames_due else None
        )

    def _run(self, *targets: Array, picture: str | None = None, feel: bool = False) -> None:
        feedforward, gains = self._controller.plan(*targets)
        wishes = {"picture": picture, "feel": feel}
        reply = self.process.call("run", feedforward=feedforward.tolist(), gains=gains.tolist(), **wishes)
        self._controller.sense(np.array(reply["motion"]), np.array(reply["forces"]))
        self._last = reply | wishes

    def _drive_fingers(self, force_n: float | None) -> None:
        self._controller.grip_force_n = force_n

    def _finger_speed_m_s(self) -> float:
        return self._controller.finger_speed_m_s()
