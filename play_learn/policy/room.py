"""How much room the hand and its load have at the end of an action, by keypoints and seen from above."""

import numpy as np

from play_core.geometry.poses import Array, position_of
from play_learn.policy.actions import METRES_A_RADIAN

_HAND_RADIUS_M = 0.08


def gaps_m(hands: Array, ends: Array, keypoints_m: Array, is_held: Array, others_m: Array) -> Array:
    """(N, T), to each thing of the keypoints `others_m`. `ends` (N, 6) are the last knots' offsets."""
    hands_m, ends = position_of(hands)[:, None], ends[:, None]
    # The hand stands in for each thing that is no load.
    loads_m = twisted(keypoints_m[:, :, 0] - hands_m, ends[..., 5] / METRES_A_RADIAN) * is_held[..., None]
    loads_m = loads_m + hands_m + ends[..., :3]
    load_radii_m = np.where(is_held, radii_m(keypoints_m), _HAND_RADIUS_M)
    apart_m = np.linalg.norm(others_m[:, :, None, 0, :2] - loads_m[:, None, :, :2], axis=-1)
    return np.asarray((apart_m - load_radii_m[:, None]).min(axis=2) - radii_m(others_m))


def radii_m(keypoints_m: Array) -> Array:
    return np.asarray(np.linalg.norm(keypoints_m[..., -1, :] - keypoints_m[..., 0, :], axis=-1))


def twisted(vectors: Array, angles_rad: Array) -> Array:
    """About the vertical."""
    (x, y, z), cos, sin = np.moveaxis(vectors, -1, 0), np.cos(angles_rad), np.sin(angles_rad)
    return np.stack(np.broadcast_arrays(cos * x - sin * y, sin * x + cos * y, z), axis=-1)
