"""The arm's own controller and sensors: joint impedance, force-driven fingers, and torque sensing.

Gazebo's joints only take forces. Like a real controller, this one has a model of its arm, read from the
URDF, which knows nothing of the scene.
"""

import mujoco
import numpy as np

from play_core.errors import BadInput, SimulationUnstable
from play_core.geometry.poses import Array
from play_core.sensing import ArmState
from play_rigs.robot import Robot
from play_rigs.simulated_arm import (
    DAMPING_S,
    FINGER_SPEED_M_S,
    FORCE_FILTER_S,
    OPENING_FORCE_N,
    ROTOR_KG_M2,
    STIFFNESS_NM_RAD,
    TORQUE_NOISE_NM,
    contact_force_n,
    pose_of,
)
from play_rigs.urdf import for_mujoco

TIMESTEP_S = 0.004

_BELT_N_M = 20_000.0
_PUSH_N_M, _LONGEST_PUSH_S = 4000.0, 0.02
_FINGER_KG, _FINGER_KG_M2 = 0.5, 2e-4
_LEAST_KG, _LEAST_KG_M2 = 1e-3, 1e-7


def arm_model(robot: Robot) -> mujoco.MjModel:
    """The URDF's links, joints and collision shapes, with the masses that the simulated arm has."""
    urdf = for_mujoco(robot.read_urdf(), strippath="false")
    try:
        model = mujoco.MjModel.from_xml_string(urdf)
    except ValueError as error:
        raise BadInput(f"{robot.urdf}: not a usable URDF: {str(error).splitlines()[0]}") from None
    # Gazebo has no massless links, and no geared motors, whose inertia is given to the links instead.
    model.body_mass[1:] = model.body_mass[1:].clip(_LEAST_KG)
    model.body_inertia[1:] = model.body_inertia[1:].clip(_LEAST_KG_M2)
    for name in robot.joint_names:
        model.body_inertia[model.joint(name).bodyid] += ROTOR_KG_M2
    for name in robot.finger_joint_names:
        model.body_mass[model.joint(name).bodyid] += _FINGER_KG
        model.body_inertia[model.joint(name).bodyid] += _FINGER_KG_M2
    return model


class Controller:
    """Vectors hold the arm's joints and then the fingers. `motion` is their positions, then velocities."""

    def __init__(self, model: mujoco.MjModel, robot: Robot) -> None:
        self._model, self._data, self._robot = model, mujoco.MjData(model), robot
        self._joints = np.array(
            [model.joint(name).id for name in robot.joint_names + robot.finger_joint_names]
        )
        self._count, self._arm = len(self._joints), len(robot.joint_names)
        self._stiffness = np.zeros((self._count, self._count))
        arm, fingers = slice(self._arm), slice(self._arm, None)
        self._stiffness[arm, arm] = np.diag(np.linspace(*STIFFNESS_NM_RAD, self._arm))
        # Gazebo's default engine has no mimic joints, so a spring keeps the fingers equally far out.
        count = self._count - self._arm
        self._stiffness[fingers, fingers] = _BELT_N_M * (np.eye(count) - 1 / count)
        self.grip_force_n: float | None = None
        self.rest_at(np.zeros(self._count))

    def rest_at(self, positions: Array) -> None:
        self.positions, self.velocities = np.array(positions), np.zeros(self._count)
        self._forces, self._outside = np.zeros(self._count), np.zeros(self._count)
        self._push_n = self._full_push_n()

    def _full_push_n(self) -> float:
        return OPENING_FORCE_N if self.grip_force_n is None else -self.grip_force_n

    def _adjust_push(self, duration_s: float) -> None:
        """Push harder while the fingers lag the hand's top speed, up to the force that was asked for.

        Damping cannot hold links this light to that speed, and Gazebo's own limit shakes what they hold.
        """
        full_n = self._full_push_n()
        lag_m_s = np.sign(full_n) * FINGER_SPEED_M_S - self.velocities[self._arm :].mean()
        push_n = self._push_n + _PUSH_N_M * lag_m_s * min(duration_s, _LONGEST_PUSH_S)
        self._push_n = float(np.clip(push_n, min(full_n, 0), max(full_n, 0)))

    def finger_speed_m_s(self) -> float:
        return float(np.abs(self.velocities[self._arm :]).max())

    def plan(
        self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array
    ) -> tuple[Array, Array]:
        """For (N, joints) targets near the present pose: feedforward forces, and the gains on `motion`."""
        self._adjust_push(len(positions_rad) * TIMESTEP_S)
        fingers = np.zeros((len(positions_rad), self._count - self._arm))
        positions, velocities, accelerations = (
            np.hstack([rows, fingers]) for rows in (positions_rad, velocities_rad_s, accelerations_rad_s2)
        )
        mass = self._mass(self.positions)
        wanted = np.r_[
            DAMPING_S * np.diag(self._stiffness)[: self._arm], fingers[0] + OPENING_FORCE_N / FINGER_SPEED_M_S
        ]
        # No more damping than stops a link within one step, since more would throw it back.
        damping = np.linalg.inv(np.diag(1 / wanted) + TIMESTEP_S * np.linalg.inv(mass))
        # The targets are for the middle of each step, and are compared with its start.
        positions -= velocities * TIMESTEP_S / 2
        forces = positions @ self._stiffness + velocities @ damping
        positions[:, self._arm :] = self.positions[self._arm :]
        forces += list(map(self._inverse_dynamics, positions, velocities, accelerations))
        forces[:, self._arm :] += self._push_n
        return forces, np.hstack([self._stiffness, damping])

    def sense(self, motion: Array, forces: Array) -> None:
        """Take in N steps: the motion before and after each (N + 1 rows), and the forces applied."""
        if not np.isfinite(motion).all():
            raise SimulationUnstable
        positions, velocities = np.hsplit(motion, 2)
        accelerations = np.diff(velocities, axis=0) / TIMESTEP_S
        for step, applied in enumerate(forces):
            needed = self._inverse_dynamics(positions[step], velocities[step], accelerations[step])
            self._outside += TIMESTEP_S / FORCE_FILTER_S * (needed - applied - self._outside)
        self.positions, self.velocities, self._forces = positions[-1], velocities[-1], forces[-1]

    def base_from_tcp(self) -> Array:
        self._pose(self.positions)
        return pose_of(self._data.body(self._robot.tcp_frame))

    def measure(self, stamp_s: float, rng: np.random.Generator) -> ArmState:
        arm, base_from_tcp = slice(self._arm), self.base_from_tcp()
        noise_nm = rng.normal(0, TORQUE_NOISE_NM, self._arm)
        jacobian = np.empty((6, self._model.nv))
        tcp = self._model.body(self._robot.tcp_frame).id
        mujoco.mj_jacBody(self._model, self._data, jacobian[:3], jacobian[3:], tcp)
        return ArmState(
            stamp_s=stamp_s,
            positions_rad=self.positions[arm].copy(),
            velocities_rad_s=self.velocities[arm].copy(),
            torques_nm=self._forces[arm] + noise_nm,
            gripper_width_m=float(np.clip(self.positions[self._arm :].sum(), 0, self._robot.max_opening_m)),
            base_from_tcp=base_from_tcp,
            contact_force_n=contact_force_n(jacobian[:, self._joints[arm]], self._outside[arm] + noise_nm),
        )

    def _pose(self, positions: Array) -> None:
        self._data.qpos[self._joints] = positions
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)

    def _inverse_dynamics(self, positions: Array, velocities: Array, accelerations: Array) -> Array:
        self._pose(positions)
        self._data.qvel[self._joints], self._data.qacc[self._joints] = velocities, accelerations
        mujoco.mj_comVel(self._model, self._data)
        forces = np.empty(self._model.nv)
        mujoco.mj_rne(self._model, self._data, 1, forces)
        return np.asarray(forces[self._joints])

    def _mass(self, positions: Array) -> Array:
        self._pose(positions)
        mujoco.mj_makeM(self._model, self._data)
        mass = np.empty((self._count, self._model.nv))
        for row, unit in zip(mass, np.eye(self._model.nv)[self._joints], strict=True):
            mujoco.mj_mulM(self._model, self._data, row, unit)
        return mass[:, self._joints]
