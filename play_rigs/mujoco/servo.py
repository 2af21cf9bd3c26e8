"""The arm's own controller and sensors: joint impedance, force-driven fingers, and torque sensing."""

from collections.abc import Callable

import mujoco
import numpy as np

from play_core.errors import SimulationUnstable
from play_core.geometry.poses import Array
from play_core.sensing import ArmState
from play_rigs.mujoco.model import TCP_SITE, TIMESTEP_S
from play_rigs.robot import Robot
from play_rigs.simulated_arm import (
    DAMPING_S,
    FINGER_SPEED_M_S,
    FORCE_FILTER_S,
    OPENING_FORCE_N,
    STIFFNESS_NM_RAD,
    TORQUE_NOISE_NM,
    contact_force_n,
    pose_of,
)

_DIVERGED = (
    mujoco.mjtWarning.mjWARN_BADQPOS,
    mujoco.mjtWarning.mjWARN_BADQVEL,
    mujoco.mjtWarning.mjWARN_BADQACC,
)


class Servo:
    """Steps the physics. Between steps, every position in `data` is up to date."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, robot: Robot) -> None:
        self._model, self._data, self._robot = model, data, robot
        # The robot comes first in the model and each of its joints has one coordinate, so one index serves
        # for position and velocity.
        self._arm = np.array([model.joint(name).id for name in robot.joint_names])
        self._fingers = np.array([model.joint(name).id for name in robot.finger_joint_names])
        self._motors = slice(0, len(self._arm))
        self._finger_motors = slice(len(self._arm), None)
        self._stiffness = np.linspace(*STIFFNESS_NM_RAD, len(self._arm))
        # MuJoCo integrates the feedback terms implicitly, which keeps them stable at this stiffness.
        model.actuator_biastype[self._motors] = mujoco.mjtBias.mjBIAS_AFFINE
        model.actuator_biasprm[self._motors, 1:3] = -np.outer(self._stiffness, (1, DAMPING_S))
        self._outside_nm = np.zeros(len(self._arm))
        self.grip_force_n: float | None = None

    def go_home(self) -> None:
        """Jump there, with open fingers."""
        data = self._data
        self.jump(np.array(self._robot.home_rad))
        data.qpos[self._fingers] = self._robot.max_opening_m / len(self._fingers)
        data.qvel[self._fingers] = 0
        self.drive_fingers(None)

    def jump(self, positions_rad: Array) -> None:
        self._data.qpos[self._arm], self._data.qvel[self._arm] = positions_rad, 0

    def refresh(self) -> None:
        """Bring derived quantities up to date after the state was set."""
        mujoco.mj_forward(self._model, self._data)
        self._outside_nm = self._data.qfrc_constraint[self._arm]

    def drive_fingers(self, force_n: float | None) -> None:
        """Push each finger inward with that force, or open. Damping holds them to the hand's top speed."""
        self.grip_force_n = force_n
        push_n = OPENING_FORCE_N if force_n is None else -force_n
        self._data.ctrl[self._finger_motors] = push_n
        self._model.dof_damping[self._fingers] = abs(push_n) / FINGER_SPEED_M_S

    def finger_speed_m_s(self) -> float:
        return float(np.abs(self._data.qvel[self._fingers]).max())

    def feedforward_nm(
        self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array
    ) -> Array:
        """The targets' share of the motor torques, for (N, joints) targets near the present pose."""
        inertial_nm = np.empty((len(self._arm), self._model.nv))
        for row, unit in zip(inertial_nm, np.eye(self._model.nv)[self._arm], strict=True):
            mujoco.mj_mulM(self._model, self._data, row, unit)
        spring_nm = self._stiffness * (positions_rad + DAMPING_S * velocities_rad_s)
        return np.asarray(spring_nm + accelerations_rad_s2 @ inertial_nm[:, self._arm])

    def step(self, feedforward_nm: Array, on_solved: Callable[[], None] | None = None) -> None:
        """One time step, with the arm's own gravity and Coriolis forces compensated, but not its load's.

        `on_solved` is called while `data` holds the step's contact forces, and may change positions.
        """
        data = self._data
        data.ctrl[self._motors] = feedforward_nm + data.qfrc_bias[self._arm]
        mujoco.mj_step2(self._model, data)
        self._outside_nm += TIMESTEP_S / FORCE_FILTER_S * (data.qfrc_constraint[self._arm] - self._outside_nm)
        if on_solved:
            on_solved()
        mujoco.mj_step1(self._model, data)

    def base_from_tcp(self) -> Array:
        return pose_of(self._data.site(TCP_SITE))

    def measure(self, stamp_s: float, rng: np.random.Generator) -> ArmState:
        data = self._data
        if any(data.warning[kind].number for kind in _DIVERGED):
            # MuJoCo has then put every body back at the origin, and would carry on.
            raise SimulationUnstable
        noise_nm = rng.normal(0, TORQUE_NOISE_NM, len(self._arm))
        jacobian = np.empty((6, self._model.nv))
        mujoco.mj_jacSite(self._model, data, jacobian[:3], jacobian[3:], self._model.site(TCP_SITE).id)
        return ArmState(
            stamp_s=stamp_s,
            positions_rad=data.qpos[self._arm],
            velocities_rad_s=data.qvel[self._arm],
            torques_nm=data.qfrc_actuator[self._arm] + noise_nm,
            gripper_width_m=float(np.clip(data.qpos[self._fingers].sum(), 0, self._robot.max_opening_m)),
            base_from_tcp=self.base_from_tcp(),
            contact_force_n=contact_force_n(jacobian[:, self._arm], self._outside_nm + noise_nm),
        )
