"""Arm poses that show a board to a camera, as a person who guides the arm would choose them."""

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from play_core.errors import PlayError
from play_core.geometry.poses import Array, invert, make_pose, position_of, rotation_of, transform
from play_core.motion.kinematics import Kinematics, Role
from play_rigs.mujoco.board import MountedBoard
from play_rigs.scene import Scene

_WIDTH_SHARE = (0.28, 0.5)
"""Of the picture's width that the board spans."""
_TILT_RAD = np.radians([10, 40])
_ROLL_RAD = np.radians(50)
_CLEARANCE_M = 0.03
_ABOVE_THINGS_M = 0.1
_IK_STEPS = 6
_TRIES_A_POSE = 200


def board_poses(
    scene: Scene, camera: str, mounted: MountedBoard, kinematics: Kinematics, count: int, seed: int = 0
) -> Array:
    """Joint positions (count, joints), clear of the furniture. The ways between them are unchecked."""
    rng, sensor = np.random.default_rng(seed), scene.cameras[camera]
    eye = sensor.calibrated(np.eye(4))
    sheet_m = np.array([[x, y, 0] for x in (-0.5, 0.5) for y in (-0.5, 0.5)]) * [*mounted.sheet_m, 0]
    on_hand = mounted.mount == "base"
    # A board in the hand hangs from it, and so is seen about upright.
    upright_rad = 0.0
    if on_hand:
        seen = (
            invert(kinematics.tcp_pose(kinematics.home_rad) @ eye.base_from_camera) @ mounted.mount_from_board
        )
        upright_rad = np.arctan2(seen[1, 0], seen[0, 0])
    found: list[Array] = []
    for _ in range(count * _TRIES_A_POSE):
        range_m = sensor.focal_px * mounted.board.size_m.max() / (rng.uniform(*_WIDTH_SHARE) * eye.width)
        centre_m = np.linalg.solve(eye.matrix, [*rng.uniform(0.15, 0.85, 2) * (eye.width, eye.height), 1])
        facing = Rotation.align_vectors([centre_m], [[0, 0, 1]])[0]
        heading_rad = rng.uniform(0, 2 * np.pi)
        tilt = Rotation.from_rotvec(
            rng.uniform(*_TILT_RAD) * np.array([np.cos(heading_rad), np.sin(heading_rad), 0])
        )
        roll = Rotation.from_euler("z", upright_rad + rng.uniform(-_ROLL_RAD, _ROLL_RAD))
        from_board = eye.base_from_camera @ make_pose(range_m * centre_m, facing * tilt * roll)
        if not eye.contains(eye.project(transform(from_board, sheet_m))[0]).all():
            continue
        base_from_tcp = (
            mounted.mount_from_board @ invert(from_board)
            if on_hand
            else from_board @ invert(mounted.mount_from_board)
        )
        positions_rad = _reach(kinematics, base_from_tcp)
        held_m = np.empty((0, 3)) if on_hand else transform(from_board, sheet_m)
        if positions_rad is not None and _is_clear(scene, kinematics, positions_rad, held_m):
            found.append(positions_rad)
            if len(found) == count:
                return np.array(found)
    raise PlayError(f"the arm cannot show the board to the camera {camera} in {count} poses")


def _reach(kinematics: Kinematics, base_from_tcp: Array) -> Array | None:
    if np.linalg.norm(position_of(base_from_tcp)) > 0.7 * kinematics.reach_m:
        return None
    ends = np.stack([kinematics.tcp_pose(kinematics.home_rad), base_from_tcp])
    way = make_pose(
        np.linspace(position_of(ends[0]), position_of(ends[1]), _IK_STEPS),
        Slerp([0, 1], rotation_of(ends))(np.linspace(0, 1, _IK_STEPS)),
    )
    rows_rad = kinematics.solve_path(kinematics.home_rad, way)
    inside = (rows_rad[-1] > np.add(kinematics.limits.lower_rad, 0.1)) & (
        rows_rad[-1] < np.subtract(kinematics.limits.upper_rad, 0.1)
    )
    arrived = np.allclose(kinematics.tcp_pose(rows_rad[-1]), base_from_tcp, atol=0.005)
    return rows_rad[-1] if arrived and inside.all() else None


def _is_clear(scene: Scene, kinematics: Kinematics, positions_rad: Array, held_m: Array) -> bool:
    if kinematics.first_self_contact(positions_rad, kinematics.max_opening_m, 0.01):
        return False
    links = kinematics.link_poses(positions_rad, kinematics.max_opening_m)
    moving = [part for part in kinematics.parts if part.role is not Role.BASE]
    points_m = np.vstack([held_m, *(transform(links[part.link], part.shape.vertices_m) for part in moving)])
    for furniture in scene.furniture.values():
        beyond_m = np.abs(transform(invert(furniture.base_from_body), points_m)) - np.divide(
            furniture.size_m, 2
        )
        if (beyond_m.max(axis=1) < _CLEARANCE_M).any():
            return False
    lowest_m = min(furniture.top_m[2] for furniture in scene.furniture.values())
    return bool(points_m[:, 2].min() > lowest_m + _ABOVE_THINGS_M)
