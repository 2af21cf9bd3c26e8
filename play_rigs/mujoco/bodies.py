"""Reads and sets the true state of a scene's things in MuJoCo."""

from collections import defaultdict
from typing import Any

import mujoco
import numpy as np

from play_core.geometry.poses import Array, from_wxyz, make_pose, position_of, rotation_of, wxyz_of
from play_rigs.mujoco.model import body_name, hinge_name
from play_rigs.referee import BodyTruth
from play_rigs.robot import Robot
from play_rigs.scene import Scene


def put_body(data: mujoco.MjData, name: str, base_from_body: Array) -> None:
    joint = data.joint(body_name(name))
    joint.qpos = np.r_[position_of(base_from_body), wxyz_of(rotation_of(base_from_body))]
    joint.qvel = 0
    if (hinge := _hinge(data, name)) is not None:
        hinge.qpos, hinge.qvel = 0, 0


def _hinge(data: mujoco.MjData, name: str) -> Any:
    index = mujoco.mj_name2id(data.model, mujoco.mjtObj.mjOBJ_JOINT, hinge_name(name))
    return data.joint(index) if index >= 0 else None


def solve_contacts(model: mujoco.MjModel, data: mujoco.MjData, copy: mujoco.MjData) -> mujoco.MjData:
    """Contact forces need a forward pass, which on the live data would alter the torques that are sensed."""
    mujoco.mj_copyState(model, data, copy, mujoco.mjtState.mjSTATE_INTEGRATION)
    mujoco.mj_forward(model, copy)
    return copy


def read_bodies(
    model: mujoco.MjModel, data: mujoco.MjData, scene: Scene, robot: Robot
) -> dict[str, BodyTruth]:
    solved = solve_contacts(model, data, mujoco.MjData(model))
    names = {model.body(body_name(name)).id: name for name in (*scene.things, *scene.furniture)}
    robot_root = model.body(robot.tcp_frame).rootid[0]
    support_n: dict[str, defaultdict[str, float]] = {name: defaultdict(float) for name in scene.things}
    touched = set()
    wrench = np.empty(6)
    for index, contact in enumerate(solved.contact):
        mujoco.mj_contactForce(model, solved, index, wrench)
        upward_n = float(wrench[:3] @ contact.frame.reshape(3, 3)[:, 2])
        first, second = model.body_rootid[model.geom_bodyid[contact.geom]]
        for body, other, sign in ((second, first, 1), (first, second, -1)):
            if (name := names.get(body)) in support_n:
                if other == robot_root:
                    touched.add(name)
                elif other in names:
                    support_n[name][names[other]] += sign * upward_n

    bodies = {}
    for name in scene.things:
        joint = data.joint(body_name(name))
        speed_m_s, turn_rate_rad_s = np.linalg.norm(joint.qvel.reshape(2, 3), axis=1).tolist()
        pose = make_pose(joint.qpos[:3], from_wxyz(joint.qpos[3:]))
        door_rad = 0.0
        if (hinge := _hinge(data, name)) is not None:
            door_rad, turn_rate_rad_s = hinge.qpos.item(), turn_rate_rad_s + abs(hinge.qvel.item())
        bodies[name] = BodyTruth(
            pose, speed_m_s, turn_rate_rad_s, dict(support_n[name]), name in touched, door_rad
        )
    return bodies
