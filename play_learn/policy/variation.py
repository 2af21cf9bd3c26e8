"""Varies recorded moments, so that a few hundred grasps stand for many more. It needs keypoints."""

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, position_of
from play_learn.policy.actions import LONGEST_M, METRES_A_RADIAN, SHARES, bending
from play_learn.policy.lessons import Moments
from play_learn.policy.room import gaps_m, twisted

_SHIFT_M, _TWIST_RAD = 0.04, 0.4
# A thing has nothing to do with a goal from which it is this far, and may be put that far from it.
_APART_M, _CLEAR_M = 0.02, 0.05
_IN_HAND_M = (0.004, 0.004, 0.003)
# The hand is put this far off its path, or this share of what is left of it, and is led back.
_ASTRAY_M, _ASTRAY_SHARE, _LEAST_ASTRAY_M = 0.015, 0.12, 0.003
_ASTRAY_TURN = 0.6
_BACK_WITHIN_M, _BACK_WITHIN_SHARE = 0.15, 0.6
_KEYPOINT_NOISE_M = 0.001


def vary(moments: Moments, rng: np.random.Generator) -> None:
    """In place."""
    _move_things(moments, rng)
    _swap_bystanders(moments, rng)
    _shift_loads(moments, rng)
    _lead_astray(moments, rng)
    moments.keypoints_m += rng.normal(0, _KEYPOINT_NOISE_M, (*moments.keypoints_m.shape[:2], 1, 3))


def _move_things(moments: Moments, rng: np.random.Generator) -> None:
    """Where a leg ends at a thing, slide and twist all that is not held, and warp the leg to follow."""
    count, is_at_thing = len(moments.hands), moments.anchors.any(axis=1, keepdims=True)
    goals_m = (position_of(moments.hands) + moments.offsets[:, -1, :3])[:, None]
    shifts_m = rng.normal(size=(count, 3)) * (_SHIFT_M, _SHIFT_M, 0) * is_at_thing
    twists_rad = rng.normal(0, _TWIST_RAD, (count, 1)) * is_at_thing

    def moved(points_m: Array, shares: Array) -> Array:
        turned_m = twisted(points_m - goals_m, shares * twists_rad)
        return np.asarray(goals_m + turned_m + shares[..., None] * shifts_m[:, None])

    left_m, gone_m = moments.left_m[:, None], moments.gone_m[:, None]
    shares = bending(gone_m + left_m * np.append(0.0, SHARES), gone_m + left_m)
    hands_m = position_of(moments.hands)[:, None]
    path_m = moved(np.hstack([hands_m, hands_m + moments.offsets[..., :3]]), shares)
    things_m = moved(moments.keypoints_m.reshape(count, -1, 3), np.ones((count, 1)))
    is_free = ~moments.flags[..., 1]
    moments.keypoints_m[is_free] = things_m.reshape(moments.keypoints_m.shape)[is_free]
    turns_rad = shares * twists_rad
    _move_hands(moments, (path_m - hands_m)[:, 0], turns_rad[:, :1] * (0, 0, 1))
    moments.offsets[..., :3] = path_m[:, 1:] - path_m[:, :1]
    moments.offsets[..., 3:] = twisted(moments.offsets[..., 3:], turns_rad[:, 1:])
    moments.offsets[..., 5] += METRES_A_RADIAN * (turns_rad[:, 1:] - turns_rad[:, :1])


def _swap_bystanders(moments: Moments, rng: np.random.Generator) -> None:
    """Give them the places that they have in other moments. Otherwise those would tell episodes apart."""
    keypoints_m, (is_found, is_held) = moments.keypoints_m, np.moveaxis(moments.flags, -1, 0)
    is_free, donors = is_found & ~is_held, rng.permutation(len(keypoints_m))
    own_m, new_m = (
        gaps_m(moments.hands, moments.offsets[:, -1], keypoints_m, is_held, others_m)
        for others_m in (keypoints_m, keypoints_m[donors])
    )
    is_swapped = is_free & is_free[donors] & (own_m > _APART_M) & (new_m > np.minimum(own_m, _CLEAR_M))
    keypoints_m[is_swapped] = keypoints_m[donors][is_swapped]


def _shift_loads(moments: Moments, rng: np.random.Generator) -> None:
    """Have each sit a little otherwise in the hand, and still be set down at the same height."""
    is_held = moments.flags[..., 1]
    shifts_m = rng.normal(0, _IN_HAND_M, (len(is_held), 3))
    moments.keypoints_m += (is_held[..., None] * shifts_m[:, None])[:, :, None]
    moments.offsets[..., 2] -= np.outer(
        shifts_m[:, 2] * (is_held.any(axis=1) & moments.endings[:, 0]), SHARES
    )


def _lead_astray(moments: Moments, rng: np.random.Generator) -> None:
    """Move each hand off its path, and have its action rejoin it."""
    count, left_m = len(moments.hands), moments.left_m
    room_m = _LEAST_ASTRAY_M + _ASTRAY_SHARE * np.minimum(left_m, moments.gone_m + 0.03)
    errors = (
        rng.normal(size=(count, 6)) * (np.minimum(room_m, _ASTRAY_M) * rng.uniform(0, 1.5, count))[:, None]
    )
    # The hand leans far less than it twists.
    errors[:, 3:] *= _ASTRAY_TURN * np.array([0.25, 0.25, 1.0])
    _move_hands(moments, errors[:, :3], errors[:, 3:] / METRES_A_RADIAN)
    lengths_m = np.minimum(left_m, LONGEST_M)[:, None] + 1e-6
    rejoined = SHARES * lengths_m / np.minimum(_BACK_WITHIN_M, _BACK_WITHIN_SHARE * lengths_m)
    moments.offsets -= rejoined.clip(max=1)[..., None] * errors[:, None]


def _move_hands(moments: Moments, shifts_m: Array, turns_rad: Array) -> None:
    """Each with its load."""
    turns, is_held = Rotation.from_rotvec(turns_rad).as_matrix(), moments.flags[..., 1]
    hands_m = position_of(moments.hands)[:, None, None]
    carried_m = (moments.keypoints_m - hands_m) @ turns.swapaxes(1, 2)[:, None] + hands_m
    moments.keypoints_m[is_held] = (carried_m + shifts_m[:, None, None])[is_held]
    moments.hands[:, :3, :3] = turns @ moments.hands[:, :3, :3]
    moments.hands[:, :3, 3] += shifts_m
