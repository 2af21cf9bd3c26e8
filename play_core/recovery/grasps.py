"""Finds where a parallel gripper can take hold of a surface that no demo shows it holding."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from play_core.geometry.points import thin
from play_core.geometry.poses import Array, invert, make_pose, position_of, transform
from play_core.perception import hand
from play_core.perception.cloud import Cloud

_SEEDS, _SAMPLE, _YAWS = 24, 600, 8
_DEPTHS_M = (0.012, 0.026)
_PAD_M = 0.009
_SPARE_M, _LEAST_ROOM_M, _ENOUGH_ROOM_M = 0.012, 0.002, 0.015
_LEAST_PINCHED = 4
_SLAB_M = 0.004
_CHECKED, _NEAR_M = 60, 0.2
_SAME_M, _SAME_COSINE = 0.03, 0.9
# What each counts for against a grasp, as metres between it and the middle of the thing.
_SKEW_M, _SHALLOW_M, _CRAMPED_M = 0.08, 0.02, 0.04


def find_grasps(
    cloud: Cloud, approach: Array, opening_m: float, obstacles_m: Array, most: int
) -> list[Array]:
    """Up to `most` distinct poses of the hand, best first, with its fingers along `approach`.

    `obstacles_m` are all the points that the open hand must clear, the thing's own included.
    """
    middle_m = cloud.points_m.mean(axis=0)
    near_m = obstacles_m[
        np.linalg.norm(obstacles_m - middle_m, axis=1) < np.ptp(cloud.points_m, axis=0).max() + _NEAR_M
    ]
    pinches = sorted(_pinches(*cloud.sample(_SAMPLE), approach, opening_m), key=lambda pinch: pinch[0])
    clear = []
    for cost_m, pose in pinches[: 6 * _CHECKED]:
        close_m = near_m[np.linalg.norm(near_m - position_of(pose), axis=1) < _NEAR_M]
        room_m = hand.distances_m(pose, opening_m, close_m).min(initial=_ENOUGH_ROOM_M)
        if room_m > _LEAST_ROOM_M:
            clear.append((cost_m + _CRAMPED_M * (1 - room_m / _ENOUGH_ROOM_M), pose))
        if len(clear) == _CHECKED:
            break
    chosen: list[Array] = []
    for _, pose in sorted(clear, key=lambda one: one[0]):
        if len(chosen) < most and not _is_among(pose, chosen):
            chosen.append(pose)
    return chosen


def _pinches(
    sample: Cloud, normals: Array, approach: Array, opening_m: float
) -> Iterator[tuple[float, Array]]:
    """Each pose in which the fingers would close on the thing, and how poor a hold that would be."""
    points_m, middle_m = sample.points_m, sample.points_m.mean(axis=0)
    across = np.cross(approach, np.eye(3)[np.abs(approach).argmin()])
    across /= np.linalg.norm(across)
    for yaw_rad in np.arange(_YAWS) * np.pi / _YAWS:
        frame = np.eye(4)
        closing = np.cos(yaw_rad) * across + np.sin(yaw_rad) * np.cross(approach, across)
        frame[:3, :3] = np.column_stack([np.cross(closing, approach), closing, approach])
        local_m, squareness = transform(invert(frame), points_m), np.abs(normals @ closing)
        for seed_m, depth_m in product(thin(local_m, _SEEDS), _DEPTHS_M):
            x_m, y_m, z_m = (local_m - seed_m).T
            is_swept = (np.abs(x_m) < _PAD_M) & (np.abs(y_m) < opening_m / 2)
            top_m = z_m[is_swept].min()
            is_between = (
                (np.abs(x_m) < _PAD_M)
                & (np.abs(y_m) < opening_m)
                & (z_m < top_m + depth_m + hand.FINGERTIP_M)
            )
            if is_between.sum() < _LEAST_PINCHED:
                continue
            low_m, high_m = y_m[is_between].min(), y_m[is_between].max()
            if high_m - low_m > opening_m - _SPARE_M:
                continue
            pose = frame @ make_pose(seed_m + np.array([0.0, (low_m + high_m) / 2, top_m + depth_m]))
            # Fingers slide off sides that do not face them.
            skew = 1 - min(
                squareness[is_between & (np.abs(y_m - edge_m) < _SLAB_M)].mean() for edge_m in (low_m, high_m)
            )
            lever_m = np.linalg.norm(np.cross(position_of(pose) - middle_m, approach))
            yield float(lever_m + _SKEW_M * skew + _SHALLOW_M * (depth_m < max(_DEPTHS_M))), pose


def _is_among(pose: Array, others: Sequence[Array]) -> bool:
    return any(
        np.linalg.norm(position_of(pose - other)) < _SAME_M and abs(pose[:3, 1] @ other[:3, 1]) > _SAME_COSINE
        for other in others
    )
