"""Kinematics and self-collision of a URDF arm, by MuJoCo and mink."""

import threading

import mink
import mujoco
import numpy as np

from play_core.errors import BadInput
from play_core.fingers import position_at
from play_core.geometry.poses import (
    Array,
    angle_between,
    from_wxyz,
    invert,
    make_pose,
    position_of,
    transform,
)
from play_core.motion.kinematics import Part, Role
from play_core.motion.shapes import Convex, box_corners
from play_rigs.collision_model import link_name, load_model
from play_rigs.robot import Robot
from play_rigs.urdf import moving_joints

_TOLERANCE = 5e-4
"""Of the pose error's size, with a radian counted as `_METRES_A_RADIAN`."""
_METRES_A_RADIAN = 0.3
_ITERATIONS = 12
_POSTURE_COST = 0.01
# The elbow settles toward home over this much hand travel, so it stays still while the hand does.
_POSTURE_TRAVEL_M = 0.3


class _Scratch(threading.local):
    """MuJoCo's working memory, made once for each thread."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.data = mujoco.MjData(model)


class UrdfKinematics:
    """Implements `play_core.motion.kinematics.Kinematics`.

    Attributes:
        parent_names: The parent of each link but the base, for TF.
    """

    def __init__(self, robot: Robot) -> None:
        model = self._model = load_model(robot)
        self._scratch = _Scratch(model)
        self.joint_names = robot.joint_names
        self.limits = robot.limits
        self.home_rad: Array = np.array(robot.home_rad)
        self.max_opening_m = robot.max_opening_m
        self.link_names: tuple[str, ...] = tuple(
            link_name(model.body(body).name) for body in range(1, model.nbody)
        )
        self.parent_names = {
            name: self.link_names[parent - 1]
            for name, parent in zip(self.link_names, model.body_parentid[1:], strict=True)
            if parent
        }
        self.tcp_link = self.link_names.index(robot.tcp_frame)
        self._joints = np.array([model.joint(name).qposadr[0] for name in robot.joint_names])
        fingers = {
            name: one
            for name, one in moving_joints(robot.read_urdf()).items()
            if name not in robot.joint_names
        }
        self._fingers = np.array([model.joint(name).qposadr[0] for name in fingers])
        self._mimicry = np.array([(one.multiplier, one.offset) for one in fingers.values()]).T
        self._travel = robot.travel
        finger_bodies = [model.joint(name).bodyid[0] for name in fingers]
        self.parts = tuple(_part(model, geom, robot, finger_bodies) for geom in range(model.ngeom))
        self.reach_m = float(np.linalg.norm(model.body_pos, axis=1).sum())
        self._check_shapes(robot)

    def tcp_pose(self, positions_rad: Array) -> Array:
        return self._poses(positions_rad, 0.0, slice(self.tcp_link + 1, self.tcp_link + 2))[..., 0, :, :]

    def link_poses(self, positions_rad: Array, gripper_width_m: float) -> Array:
        return self._poses(positions_rad, gripper_width_m, slice(1, None))

    def solve_path(self, start_rad: Array, base_from_tcp: Array) -> Array:
        configuration = mink.Configuration(self._model, self._qpos(start_rad, 0.0)[0])
        hand = mink.FrameTask(self.link_names[self.tcp_link], "body", 1.0, _METRES_A_RADIAN, lm_damping=0.1)
        posture = mink.PostureTask(self._model, _POSTURE_COST)
        posture.set_target(self._qpos(self.home_rad, 0.0)[0])
        before = np.concatenate([self.tcp_pose(start_rad)[None], base_from_tcp])[:-1]
        steps_m = np.linalg.norm(position_of(base_from_tcp) - position_of(before), axis=1)
        steps_m += _METRES_A_RADIAN * angle_between(base_from_tcp, before)
        lower_rad, upper_rad = np.array(self.limits.lower_rad), np.array(self.limits.upper_rad)
        weights = np.repeat([1.0, _METRES_A_RADIAN], 3)

        rows = []
        for index, (pose, step_m) in enumerate(zip(base_from_tcp, steps_m, strict=True)):
            hand.set_target(mink.SE3.from_matrix(pose))
            posture.gain = min(step_m / _POSTURE_TRAVEL_M, 1.0)
            # A grasp follows the last pose, and the next stroke starts from it.
            tolerance = _TOLERANCE / 20 if index == len(steps_m) - 1 else _TOLERANCE
            reached = step_m < 1e-7 and tolerance == _TOLERANCE
            for _ in range(0 if reached else _ITERATIONS):
                # With no limits in the problem, a joint that runs out is named rather than worked around.
                configuration.integrate_inplace(
                    mink.solve_ik(configuration, [hand, posture], 1.0, "daqp", limits=[]), 1.0
                )
                posture.gain = 0.0
                if reached := bool(np.linalg.norm(weights * hand.compute_error(configuration)) < tolerance):
                    break
            rows.append(configuration.data.qpos[self._joints])
            if not (reached and (lower_rad <= rows[-1]).all() and (rows[-1] <= upper_rad).all()):
                break
        return np.reshape(rows, (-1, len(self._joints)))

    def first_self_contact(
        self, positions_rad: Array, gripper_width_m: float, clearance_m: float
    ) -> tuple[int, str, str, float] | None:
        model = self._model
        data = self._scratch.data
        for row, qpos in enumerate(self._qpos(positions_rad, gripper_width_m)):
            data.qpos = qpos
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            if data.ncon and not data.contact.dist.min() >= clearance_m:
                nearest = data.contact.dist.argmin()
                first, second = (self.parts[geom].name for geom in data.contact.geom[nearest])
                return row, first, second, float(data.contact.dist[nearest])
        return None

    def _check_shapes(self, robot: Robot) -> None:
        """The gate would otherwise check a robot that is not there, or a hand that is open for closed."""
        for role, what in ((Role.ARM, "arm"), (Role.FINGER, "fingers")):
            if not any(part.role is role for part in self.parts):
                raise BadInput(f"{robot.urdf}: has no <collision> shapes for the {what}; add them")
        fingers, spans_m = [part for part in self.parts if part.role is Role.FINGER], []
        for width_m in (0.0, self.max_opening_m):
            poses = self.link_poses(self.home_rad, width_m)
            poses = invert(poses[self.tcp_link]) @ poses
            spans_m.append([abs(transform(poses[part.link], part.shape.centre_m)[1]) for part in fingers])
        if np.diff(spans_m, axis=0).max() < self.max_opening_m / 4:
            raise BadInput(
                f"{robot.urdf}: the fingers do not open along y of {robot.tcp_frame}; in the robot's file, "
                "correct tcp_frame, or give finger_travel from closed to open"
            )

    def _qpos(self, positions_rad: Array, gripper_width_m: float) -> Array:
        rows_rad = np.reshape(positions_rad, (-1, len(self._joints)))
        qpos = np.zeros((len(rows_rad), self._model.nq))
        qpos[:, self._joints] = rows_rad
        multipliers, offsets = self._mimicry
        qpos[:, self._fingers] = multipliers * position_at(self._travel, gripper_width_m) + offsets
        return qpos

    def _poses(self, positions_rad: Array, gripper_width_m: float, bodies: slice) -> Array:
        model, rows = self._model, self._qpos(positions_rad, gripper_width_m)
        data = self._scratch.data
        qpos, positions_m, turns = data.qpos, data.xpos[bodies], data.xmat[bodies].reshape(-1, 3, 3)
        poses = np.zeros((len(rows), len(turns), 4, 4))
        poses[..., 3, 3] = 1
        for row, pose in zip(rows, poses, strict=True):
            qpos[:] = row
            mujoco.mj_kinematics(model, data)
            pose[:, :3, :3] = turns
            pose[:, :3, 3] = positions_m
        return poses.reshape(*np.shape(positions_rad)[:-1], len(turns), 4, 4)


def _part(model: mujoco.MjModel, geom: int, robot: Robot, finger_bodies: list[int]) -> Part:
    """A mesh as its hull, and any other shape as its bounding box."""
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
        mesh = model.mesh(model.geom_dataid[geom])
        points_m = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]].astype(float)
    else:
        centre_m, half_m = model.geom_aabb[geom].reshape(2, 3)
        points_m = box_corners(centre_m - half_m, centre_m + half_m)
    link_from_geom = make_pose(model.geom_pos[geom], from_wxyz(model.geom_quat[geom]))
    body = model.body(model.geom_bodyid[geom])
    if body.weldid[0] == 0:
        role = Role.BASE
    elif body.weldid[0] in finger_bodies:
        role = Role.FINGER
    else:
        role = Role.HAND if body.name in robot.hand_links else Role.ARM
    return Part(link_name(body.name), role, body.id - 1, Convex.hull(transform(link_from_geom, points_m)))
