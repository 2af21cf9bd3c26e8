"""robosuite's Panda and cameras, on a clock that advances only while the arm moves or waits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from play_core.errors import PlayError
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_core.motion.drive import JointBlock
from play_core.sensing import ArmState, Observation, View
from play_rigs.robosuite.wire import CONTROL_HZ, unpack
from play_rigs.robot import Robot
from play_rigs.simulated import targets_at

Ask = Callable[..., Any]
"""Sends the worker the named request, with keyword arguments, and returns its answer."""

_STEPS_A_STATE = 15
_GRIP_CHECK_S = 0.1
# robosuite takes this long to move the fingers' target from one end to the other.
_GRIP_RAMP_S = 0.5
_GRIP_TIMEOUT_S = 3.0
_STILL_FINGERS_M_S = 0.002


class OutOfTime(PlayError):
    """The episode has reached the task's horizon."""


class RobosuiteRig:
    """Implements `Cameras` and `Drive` for one episode, from the worker's answer to a reset.

    `follow` and `grip` raise OutOfTime at the horizon, and call `on_state` at a steady rate of rig time.
    """

    def __init__(self, ask: Ask, robot: Robot, horizon_s: float, first: dict[str, Any]) -> None:
        self.on_state: Callable[[ArmState], None] | None = None
        self._ask, self._robot, self._last_step = ask, robot, round(horizon_s * CONTROL_HZ)
        self._steps, self._owed_s, self._grasping = 0, 0.0, False
        self._target_rad, self._target_rad_s = np.array(robot.home_rad), np.zeros(len(robot.home_rad))
        self._state = self._measured(first)

    def observe(self) -> Observation:
        views = {}
        for name, view in self._ask("observe").items():
            rgb = unpack(view["rgb"])
            height, width, _ = rgb.shape
            camera = Camera(width, height, np.array(view["matrix"]), np.array(view["base_from_camera"]))
            views[name] = View(camera, rgb, unpack(view["depth_m"]))
        return Observation(views, self._state.stamp_s)

    def state(self) -> ArmState:
        return self._state

    def follow(self, block: JointBlock) -> ArmState:
        # A block need not end on a control step; what is left over is owed to the next one.
        end_s = self._owed_s + block.period_s * len(block.positions_rad)
        steps = int(end_s * CONTROL_HZ + 1e-6)
        times_s = (np.arange(steps) + 0.5) / CONTROL_HZ - self._owed_s
        self._track(*targets_at(times_s, block, self._target_rad, self._target_rad_s))
        self._target_rad, self._target_rad_s = (
            block.positions_rad[-1].copy(),
            block.velocities_rad_s[-1].copy(),
        )
        self._owed_s = end_s - steps / CONTROL_HZ
        return self._state

    def grip(self, force_n: float | None) -> ArmState:
        """robosuite's gripper only opens or closes, and squeezes with a force of its own."""
        self._grasping = force_n is not None
        self._wait(_GRIP_RAMP_S)
        for _ in range(round(_GRIP_TIMEOUT_S / _GRIP_CHECK_S)):
            width_m = self._state.gripper_width_m
            self._wait(_GRIP_CHECK_S)
            if abs(self._state.gripper_width_m - width_m) < _STILL_FINGERS_M_S * _GRIP_CHECK_S:
                break
        return self._state

    def _wait(self, duration_s: float) -> None:
        still = np.zeros((round(duration_s * CONTROL_HZ), len(self._target_rad)))
        self._target_rad_s, self._owed_s = np.zeros_like(self._target_rad), 0.0
        self._track(self._target_rad + still, still, still)

    def _track(self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array) -> None:
        start = 0
        while start < len(positions_rad):
            if self._steps >= self._last_step:
                raise OutOfTime(f"the horizon of {self._last_step / CONTROL_HZ:g} s was reached")
            steps = min(
                len(positions_rad) - start,
                _STEPS_A_STATE - self._steps % _STEPS_A_STATE,
                self._last_step - self._steps,
            )
            rows = slice(start, start + steps)
            answer = self._ask(
                "step",
                positions_rad=positions_rad[rows].tolist(),
                velocities_rad_s=velocities_rad_s[rows].tolist(),
                accelerations_rad_s2=accelerations_rad_s2[rows].tolist(),
                grasping=self._grasping,
            )
            start, self._steps = start + steps, self._steps + steps
            self._state = self._measured(answer)
            if self.on_state and self._steps % _STEPS_A_STATE == 0:
                self.on_state(self._state)

    def _measured(self, answer: dict[str, Any]) -> ArmState:
        return ArmState(
            stamp_s=self._steps / CONTROL_HZ,
            positions_rad=np.array(answer["positions_rad"]),
            velocities_rad_s=np.array(answer["velocities_rad_s"]),
            torques_nm=np.array(answer["torques_nm"]),
            gripper_width_m=min(answer["gripper_width_m"], self._robot.max_opening_m),
            base_from_tcp=np.array(answer["base_from_tcp"]),
            contact_force_n=answer["contact_force_n"],
        )
