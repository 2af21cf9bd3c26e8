"""Rigid poses as 4×4 matrices, named `target_from_source`. Every function also takes stacks of them."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation, Slerp

Array = NDArray[Any]

# Checking a matrix takes SciPy many times as long as converting it.
_UNCHECKED = {"assume_valid": True} if np.lib.NumpyVersion(scipy.__version__) >= "1.17.0" else {}


def make_pose(position_m: ArrayLike, rotation: Rotation | None = None) -> Array:
    """Poses from positions (..., 3) and as many rotations; unrotated by default."""
    position = np.asarray(position_m, dtype=float)
    pose = np.broadcast_to(np.eye(4), (*position.shape[:-1], 4, 4)).copy()
    pose[..., :3, 3] = position
    if rotation is not None:
        pose[..., :3, :3] = rotation.as_matrix()
    return pose


def position_of(pose: Array) -> Array:
    return pose[..., :3, 3]


def rotation_of(pose: Array) -> Rotation:
    return Rotation.from_matrix(np.array(pose[..., :3, :3]), **_UNCHECKED)


def poses_at(times: Array, knots: Array, poses: Array) -> Array:
    """Between the poses at two or more rising knots, and held beyond them."""
    positions_m = [np.interp(times, knots, axis) for axis in position_of(poses).T]
    turns = Slerp(knots, rotation_of(poses))(np.clip(times, knots[0], knots[-1]))
    return make_pose(np.stack(positions_m, axis=1), turns)


def pose_rows(poses: Array) -> Array:
    """(N, 7) of x, y, z, qx, qy, qz, qw. Rows can be interpolated, as no quaternion's sign flips."""
    quaternions = rotation_of(poses).as_quat()
    flips = np.where(np.sum(quaternions[1:] * quaternions[:-1], axis=1) < 0, -1.0, 1.0)
    quaternions[1:] *= np.cumprod(flips)[:, None]
    return np.column_stack([position_of(poses), quaternions])


def invert(pose: Array) -> Array:
    inverse = pose.copy()
    inverse[..., :3, :3] = np.swapaxes(pose[..., :3, :3], -1, -2)
    inverse[..., :3, 3] = -np.einsum("...ji,...j->...i", pose[..., :3, :3], pose[..., :3, 3])
    return inverse


def transform(target_from_source: Array, points_m: Array) -> Array:
    """Move points (..., 3) by one pose, or points (N, 3) by each of K poses into (K, N, 3)."""
    moved: Array = points_m @ np.swapaxes(target_from_source[..., :3, :3], -1, -2)
    position = position_of(target_from_source)
    moved += position if position.ndim == 1 else position[..., None, :]
    return moved


def angle_between(a: Array, b: Array) -> Array:
    """The turn from one pose's orientation to another's, in radians."""
    difference = np.linalg.norm(a[..., :3, :3] - b[..., :3, :3], axis=(-2, -1))
    return np.asarray(2 * np.arcsin(np.minimum(difference / np.sqrt(8), 1.0)))


def step_lengths_m(poses: Array) -> Array:
    """How far each of N poses is from the next, (N - 1,)."""
    return np.asarray(np.linalg.norm(np.diff(position_of(poses), axis=0), axis=1))


def bearing_rad(pose: Array) -> Array:
    """The direction in which a pose lies, seen from the origin and from above."""
    return np.asarray(np.arctan2(pose[..., 1, 3], pose[..., 0, 3]))


def turn_about(point_m: Array, yaw_rad: ArrayLike) -> Array:
    """Poses that turn the world about the vertical through a point."""
    rotation = Rotation.from_rotvec(np.multiply.outer(yaw_rad, [0.0, 0.0, 1.0]))
    return make_pose(point_m - rotation.as_matrix() @ point_m, rotation)


def wxyz_of(rotation: Rotation) -> Array:
    """MuJoCo's quaternion order. Everything else in the project is xyzw."""
    return np.asarray(rotation.as_quat(scalar_first=True))


def from_wxyz(wxyz: ArrayLike) -> Rotation:
    return Rotation.from_quat(wxyz, scalar_first=True)
