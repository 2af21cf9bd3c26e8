"""The numbers that the network gets for the arm, the task and the keypoints. All take batches."""

import numpy as np

from play_core.geometry.poses import Array, position_of
from play_learn.policy.actions import squeezed
from play_learn.policy.room import radii_m

STATE_SIZE = 10
THING_SIZE = 26

_ROOM_M, _THING_M, _BULGE_M = 0.25, 0.05, 0.01
_LOUD = 3.0


def state_features(hands: Array, grasping: Array, tasks: Array, task_count: int) -> Array:
    return np.hstack(
        [
            position_of(hands) / _ROOM_M,
            hands[:, :3, 1:3].reshape(-1, 6),
            np.where(grasping, 1.0, -1.0)[:, None],
            # Two tasks may pass through the same poses, so each one's halves get a loud sign of their own.
            _LOUD * np.eye(2 * task_count)[2 * tasks + grasping],
        ]
    ).astype(np.float32)


def keypoint_features(hands: Array, keypoints_m: Array, flags: Array) -> Array:
    """From `Tracker.keypoints`: each thing in the base frame, and as seen from the hand."""
    top_m, middle_m, end_m, *_ = np.moveaxis(keypoints_m, 2, 0)
    from_hand_m, axis_m, bulge_m = top_m - position_of(hands)[:, None], end_m - middle_m, middle_m - top_m
    turn = hands[:, :3, :3]
    features = np.concatenate(
        [
            top_m / _ROOM_M,
            from_hand_m / _ROOM_M,
            squeezed(from_hand_m),
            squeezed(from_hand_m @ turn),
            bulge_m / _BULGE_M / 2,
            bulge_m @ turn / _BULGE_M / 2,
            _doubled(axis_m),
            _doubled(axis_m @ turn),
            np.linalg.norm(from_hand_m[..., :2], axis=-1, keepdims=True) ** 0.5 * 3,
            radii_m(keypoints_m)[..., None] / _ROOM_M,
            flags,
        ],
        axis=-1,
    )
    return np.asarray((features * flags[..., :1]).reshape(len(hands), -1), np.float32)


def _doubled(axes_m: Array) -> Array:
    """At twice its angle, so that it is the same whichever end comes first."""
    x, y = axes_m[..., 0], axes_m[..., 1]
    return np.asarray(
        np.stack([x * x - y * y, 2 * x * y], axis=-1) / (np.hypot(x, y)[..., None] + 1e-6) / _THING_M
    )
