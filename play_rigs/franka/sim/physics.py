"""franka-sim's MuJoCo backend with a model that needs no download: its FR3, a hand, a table and things.

It adds what franka-sim leaves out and the driver relies on: sensed torques and forces, and a grasp's force.
"""

import time
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from franka_sim.gripper.physics import FrankaHandPhysics
from franka_sim.mujoco_franka_sim import MAX_FINGER_TRAVEL, MujocoFrankaSim

_HALF = 0.5**0.5
LINK7_FROM_FLANGE_M = 0.107
FLANGE_FROM_TCP = np.array([[_HALF, _HALF, 0, 0], [-_HALF, _HALF, 0, 0], [0, 0, 1, 0.1034], [0, 0, 0, 1]])

_BOX = mujoco.mjtGeom.mjGEOM_BOX
_CONTACT = {"solref": [0.005, 1.0], "solimp": [0.95, 0.99, 0.001, 0.5, 2.0]}
_OF_ROBOT = {"contype": 0, "conaffinity": 1, **_CONTACT}
_OPENING_FORCE_N = 20.0
_FINGER_STIFFNESS_N_M = 40000.0
_FORCE_FILTER = 0.1
_STILL_M_S, _STILL_S, _FINGER_TIMEOUT_S, _WALL_TIMEOUT_S = 0.001, 0.04, 10.0, 25.0


def _model(urdf_file: Path, things: Mapping[str, Any]) -> Any:
    urdf = ET.parse(urdf_file).getroot()
    for link in urdf.findall("link"):
        for shape in (*link.findall("visual"), *link.findall("collision")):
            link.remove(shape)
    spec = mujoco.MjSpec.from_string(ET.tostring(urdf, encoding="unicode"))
    spec.option.timestep, spec.option.cone, spec.option.impratio = 0.001, mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    for joint in spec.joints:
        # Enough motor inertia to keep franka-sim's damping stable.
        joint.armature, joint.frictionloss = 0.3, 0
    hand = spec.find_body("link7").add_body(
        name="hand", pos=[0, 0, LINK7_FROM_FLANGE_M], quat=[np.cos(np.pi / 8), 0, 0, -np.sin(np.pi / 8)]
    )
    hand.add_geom(type=_BOX, size=[0.03, 0.1, 0.033], pos=[0, 0, 0.033], mass=0.7, **_OF_ROBOT)
    for number, side in ((1, 1), (2, -1)):
        finger = hand.add_body(name=f"finger{number}")
        finger.add_joint(
            name=f"finger_joint{number}",
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=[0, side, 0],
            range=[0, MAX_FINGER_TRAVEL],
            armature=2.0,
            solref_limit=_CONTACT["solref"],
            solimp_limit=_CONTACT["solimp"],
        )
        finger.add_geom(
            type=_BOX, size=[0.009, 0.007, 0.023], pos=[0, side * 0.007, 0.089], mass=0.015, **_OF_ROBOT
        )
    belt = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_JOINT, name1="finger_joint1", name2="finger_joint2", **_CONTACT
    )
    belt.data[:5] = [0, 1, 0, 0, 0]
    for body in spec.bodies:
        body.gravcomp = 1.0
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], friction=[0.5, 0, 0], **_CONTACT
    )
    for name, thing in things.items():
        squares_m2 = np.square(np.ptp(np.vstack(thing["hulls_m"]), axis=0))
        body = spec.worldbody.add_body(
            name=name,
            pos=thing["position_m"],
            mass=thing["mass_kg"],
            ipos=thing["centre_m"],
            inertia=thing["mass_kg"] * (squares_m2.sum() - squares_m2) / 14,
            explicitinertial=True,
        )
        body.add_freejoint(name=name)
        for index, points_m in enumerate(thing["hulls_m"]):
            mesh = spec.add_mesh(name=f"{name}{index}", uservert=np.ravel(points_m))
            body.add_geom(
                type=mujoco.mjtGeom.mjGEOM_MESH,
                meshname=mesh.name,
                friction=[1, 0.003, 0.001],
                condim=6,
                **_CONTACT,
            )
    return spec.compile()


class Physics(MujocoFrankaSim):  # type: ignore[misc]
    """The server steps it once for each state that it sends.

    Attributes:
        push_n: A force on the fingertips from outside, in the base frame.
        wrench: What the robot estimates there from its joint torques.
    """

    def __init__(self, urdf_file: Path, home_rad: list[float], things: Mapping[str, Any]) -> None:
        super().__init__(enable_hand=True)
        self.model = _model(urdf_file, things)
        self.data = mujoco.MjData(self.model)
        self._bind_model()
        self._home_rad, self._things = home_rad, tuple(things)
        self.reset()

    def reset(self) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.push_n, self.wrench = np.zeros(3), np.zeros(6)
        self.data.qpos[self.finger_qpos_adr] = MAX_FINGER_TRAVEL
        self.drive_fingers(2 * MAX_FINGER_TRAVEL, 0.1, _OPENING_FORCE_N)
        self.place(self._home_rad)

    def place(self, positions_rad: list[float]) -> None:
        """Put the arm there, as if a person had guided it."""
        self.data.qpos[self.arm_qpos_adr], self.data.qvel[self.arm_dofs_idx] = positions_rad, 0
        self.update_joint_positions(positions_rad)
        self._position_feedforward.reset(positions_rad)
        mujoco.mj_forward(self.model, self.data)
        self._read_and_publish_state()

    def update_ee_transform(self, f_t_ee: list[float]) -> None:
        """franka-sim takes the last link for the flange."""
        super().update_ee_transform([*f_t_ee[:14], f_t_ee[14] + LINK7_FROM_FLANGE_M, 1.0])

    def drive_fingers(self, width_m: float, speed_m_s: float, force_n: float) -> None:
        """Damping holds them to the speed."""
        self._finger_goal = width_m / 2, force_n
        self.model.dof_damping[self.finger_dofs_idx] = 2 * force_n / speed_m_s

    def finger_control_force(self) -> Any:
        target_m, force_n = self._finger_goal
        return min(
            max(_FINGER_STIFFNESS_N_M * (target_m - self.data.qpos[self.finger_qpos_adr[0]]), -force_n),
            force_n,
        )

    def tick(self) -> None:
        data, arm = self.data, self.arm_dofs_idx
        jacobian = self._state_snapshot["O_J_EE"]
        self._apply_control()
        motors_nm = data.qfrc_applied[arm] + data.qfrc_gravcomp[arm]
        pushed_nm = self.push_n @ jacobian[:3]
        data.qfrc_applied[arm] += pushed_nm
        mujoco.mj_step(self.model, data)
        self._read_and_publish_state()
        outside_nm = data.qfrc_constraint[arm] + pushed_nm
        wrench = np.zeros(6)
        if outside_nm.any():
            wrench = np.linalg.solve(jacobian @ jacobian.T + 1e-6 * np.eye(6), jacobian @ -outside_nm)
        self.wrench += _FORCE_FILTER * (wrench - self.wrench)
        self._state_snapshot.update(tau_J=motors_nm, O_F_ext_hat_K=self.wrench)

    def truth(self) -> dict[str, Any]:
        """Poses of things are a position and a wxyz quaternion."""
        return {
            "positions_rad": self.data.qpos[self.arm_qpos_adr].tolist(),
            "width_m": float(self.data.qpos[self.finger_qpos_adr].sum()),
            "grip_force_n": self._finger_goal[1],
            "things": {name: self.data.joint(name).qpos.tolist() for name in self._things},
        }


class Hand(FrankaHandPhysics):  # type: ignore[misc]
    """Closes with the force and speed that it is given, and lets go if a grasp ends outside its window."""

    def __init__(self, physics: Physics) -> None:
        super().__init__(physics)
        self.commands: list[str] = []

    def homing(self) -> bool:
        self.commands.append("homing")
        self.max_width, self.is_grasped = 2 * MAX_FINGER_TRAVEL, False
        self._drive(0.0, 0.2, _OPENING_FORCE_N)
        self._drive(self.max_width, 0.2, _OPENING_FORCE_N)
        return True

    def move(self, width: float, speed: float) -> bool:
        self.commands.append("move")
        self.is_grasped = False
        return abs(self._drive(width, speed, _OPENING_FORCE_N) - width) < 0.002

    def grasp(
        self, width: float, epsilon_inner: float, epsilon_outer: float, speed: float, force: float
    ) -> bool:
        self.commands.append("grasp")
        self.is_grasped = width - epsilon_inner < self._drive(-0.01, speed, force) < width + epsilon_outer
        if not self.is_grasped:
            self.stop()
        return self.is_grasped

    def stop(self) -> bool:
        self.commands.append("stop")
        self.is_grasped = False
        self.sim.drive_fingers(self._current_width() + 0.001, 0.1, _OPENING_FORCE_N)
        return True

    def _drive(self, width_m: float, speed_m_s: float, force_n: float) -> float:
        """Waits by the simulator's clock, which falls behind on a busy machine."""
        self.sim.drive_fingers(width_m, speed_m_s, force_n)
        began_s = moved_s = self.sim.data.time
        until_s = time.monotonic() + _WALL_TIMEOUT_S
        while (now_s := self.sim.data.time) < min(moved_s + _STILL_S, began_s + _FINGER_TIMEOUT_S):
            if now_s < began_s or time.monotonic() > until_s:
                break
            if np.abs(self.sim.get_finger_state()["dq"]).max() > _STILL_M_S:
                moved_s = now_s
            time.sleep(0.005)
        return float(self._current_width())
