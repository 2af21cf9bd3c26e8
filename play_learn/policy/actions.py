"""The policy's action: the rest of the way to the next gripper change, as knots spaced along the path.

Spacing them by distance and not by time leaves out every pause, and the safety gate does the timing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose, position_of, rotation_of

KNOTS = 12
SIZE = 6 * KNOTS + 2
"""A shift and a turn for each knot, whether the gripper then changes, and whether the task is then done."""
LONGEST_M = 1.0
METRES_A_RADIAN = 0.1

_EVEN = np.arange(1, KNOTS + 1) / KNOTS
SHARES = (_EVEN + (1 - np.cos(np.pi * _EVEN)) / 2) / 2
"""How far along each knot is. They are denser at both ends, where the hand is close to things."""
# Beyond this an offset is stored by its root, so that the network's errors shrink as the goal comes near.
_LINEAR_M = 0.01
_GAIN = 2.0


def steps_of(poses: Array) -> Array:
    """Each pose's (N, 6) position and summed turn from the first, both in metres.

    A sum, unlike an orientation, tells which way round the wrist has gone.
    """
    rotations = rotation_of(poses)
    turns_rad = (rotations[1:] * rotations[:-1].inv()).as_rotvec().reshape(-1, 3)
    summed_rad = np.vstack([np.zeros(3), turns_rad]).cumsum(axis=0)
    return np.hstack([position_of(poses), METRES_A_RADIAN * summed_rad])


def along_m(steps: Array) -> Array:
    """The distance from the first row to each."""
    return np.append(0.0, np.linalg.norm(np.diff(steps, axis=0), axis=1).cumsum())


def squeezed(offsets: Array) -> Array:
    """Vectors (..., 3) in metres, as the network has them."""
    return np.asarray(_GAIN * offsets / np.sqrt(np.linalg.norm(offsets, axis=-1, keepdims=True) + _LINEAR_M))


def _stretched(values: Array) -> Array:
    squares = np.sum((values / _GAIN) ** 2, axis=-1, keepdims=True)
    lengths_m = (squares + np.sqrt(squares**2 + 4 * _LINEAR_M * squares)) / 2
    return np.asarray(values / _GAIN * np.sqrt(lengths_m + _LINEAR_M))


def encode(offsets: Array, endings: Array) -> Array:
    """From the knots' (N, KNOTS, 6) offsets from the hand, and (N, 2) flags."""
    knots = squeezed(offsets.reshape(len(offsets), -1, 3)).reshape(len(offsets), -1)
    return np.hstack([knots, np.where(endings, 1.0, -1.0)]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Action:
    """`offsets` (KNOTS + 1, 6) are from `start`, and so begin with zeros."""

    start: Array
    offsets: Array
    toggles: bool
    finishes: bool

    @staticmethod
    def decoded(start: Array, values: Array) -> "Action":
        offsets = _stretched(values[:-2].astype(float).reshape(-1, 3)).reshape(KNOTS, 6)
        return Action(start, np.vstack([np.zeros(6), offsets]), bool(values[-2] > 0), bool(values[-1] > 0))

    @cached_property
    def length_m(self) -> float:
        return float(along_m(self.offsets)[-1])

    def poses(self, distances_m: Array) -> Array:
        """At those rising distances along it, from 0."""
        offsets = PchipInterpolator(np.append(0.0, SHARES), self.offsets)(
            np.interp(distances_m, along_m(self.offsets), np.append(0.0, SHARES))
        )
        poses = make_pose(position_of(self.start) + offsets[:, :3])
        turns = Rotation.from_rotvec(np.diff(offsets[:, 3:], axis=0, prepend=0.0) / METRES_A_RADIAN)
        rotation = self.start[:3, :3]
        for pose, turn in zip(poses, turns.as_matrix(), strict=True):
            pose[:3, :3] = rotation = turn @ rotation
        return poses
