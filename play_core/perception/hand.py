"""A parallel gripper, roughly, in the frame between its fingertips. The safety gate has the exact one."""

from itertools import product

import numpy as np

from play_core.geometry.poses import Array, invert, position_of, transform

FINGERTIP_M = 0.009
"""How far the fingers reach beyond the frame's origin."""
_FINGER_HALF_M, _FINGER_THICKNESS_M = 0.01, 0.022
_PALM_HALF_M, _PALM_M = np.array([0.032, 0.103]), -0.037
_REACH_M = 0.2


def distances_m(base_from_tcp: Array, width_m: float, points_m: Array) -> Array:
    """How far each point is from the fingers, the palm and all that is behind the palm."""
    local_m = transform(invert(base_from_tcp), points_m)
    x_m, y_m, z_m = np.abs(local_m[..., 0]), np.abs(local_m[..., 1]), local_m[..., 2]
    across_m = np.abs(y_m - (width_m + _FINGER_THICKNESS_M) / 2) - _FINGER_THICKNESS_M / 2
    palm_m = np.stack([x_m - _PALM_HALF_M[0], y_m - _PALM_HALF_M[1], z_m - _PALM_M])
    finger_m = np.stack([x_m - _FINGER_HALF_M, across_m, z_m - FINGERTIP_M])
    return np.asarray(np.linalg.norm(np.maximum([palm_m, finger_m], 0), axis=1).min(axis=0))


def room_m(poses: Array, width_m: float, obstacles_m: Array) -> Array:
    """The distance to the nearest obstacle at each of some poses (K, 4, 4) about one spot."""
    near_m = obstacles_m[np.linalg.norm(obstacles_m - position_of(poses).mean(axis=0), axis=1) < 2 * _REACH_M]
    return np.array([distances_m(pose, width_m, near_m).min(initial=_REACH_M) for pose in poses])


def underside_m(width_m: float) -> Array:
    """Points on the fingertips, over the whole of their travel, and on the palm."""
    fingers_m = np.linspace(-1, 1, 21) * (width_m / 2 + _FINGER_THICKNESS_M)
    x_m, y_m = _PALM_HALF_M
    return np.array(
        [
            *product((-_FINGER_HALF_M, 0.0, _FINGER_HALF_M), fingers_m, [FINGERTIP_M]),
            *product(np.linspace(-x_m, x_m, 11), np.linspace(-y_m, y_m, 35), [_PALM_M]),
        ]
    )
