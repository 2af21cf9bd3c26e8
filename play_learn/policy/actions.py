"""The policy's action: the rest of the way to the next gripper change, as knots spaced along the path.

Spacing them by distance and not by time leaves out every pause, and the safety gate does the timing.
Its end is given a second time, from the thing that it is at, which takes far fewer examples to learn.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose, position_of, rotation_of

KNOTS = 12
LONGEST_M = 1.0
METRES_A_RADIAN = 0.1

_EVEN = np.arange(1, KNOTS + 1) / KNOTS
SHARES = (_EVEN + (1 - np.cos(np.pi * _EVEN)) / 2) / 2
"""How far along each knot is. They are denser at both ends, where the hand is close to things."""
# Beyond this an offset is stored by its root, so that the network's errors shrink as the goal comes near.
_LINEAR_M = 0.01
_GAIN = 2.0
_GOAL_UNIT_M = 0.1
# This much of a leg's end, or that share of a short one, moves rigidly with its goal.
_RIGID_M, _RIGID_SHARE = 0.25, 0.6


def size_of(things: int) -> int:
    """Each knot's shift and turn; whether the gripper then changes, and the task is done; and the goal."""
    return 6 * KNOTS + 2 + 3 + things


def bending(gone_m: Array, length_m: Array) -> Array:
    """How much of a move of a leg's goal is made that far along it."""
    bent_m = length_m - np.minimum(_RIGID_M, _RIGID_SHARE * length_m)
    return np.asarray(np.minimum(gone_m / (bent_m + 1e-6), 1))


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


def encode(hands: Array, offsets: Array, endings: Array, anchors: Array, things_m: Array) -> Array:
    """From the knots' (N, KNOTS, 6) offsets from the hand, and (N, 2) flags.

    `anchors` (N, T) marks which of the things at `things_m` (N, T, 3) the end is at. If none, only its height
    is given again.
    """
    goals_m = position_of(hands) + offsets[:, -1, :3]
    origins_m = (things_m * anchors[..., None]).sum(axis=1)
    goals_m = np.where(anchors.any(axis=1, keepdims=True), goals_m - origins_m, goals_m * (0, 0, 1))
    knots = squeezed(offsets.reshape(len(offsets), -1, 3)).reshape(len(offsets), -1)
    return np.hstack([knots, 2.0 * endings - 1, goals_m / _GOAL_UNIT_M, 2.0 * anchors - 1]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Action:
    """`offsets` (KNOTS + 1, 6) are from `start`, and so begin with zeros. `anchor` is a thing's number."""

    start: Array
    offsets: Array
    toggles: bool
    finishes: bool
    anchor: int | None

    @staticmethod
    def decoded(start: Array, values: Array, things_m: Array) -> "Action":
        knots, endings, goal, anchors = np.split(values.astype(float), np.cumsum([6 * KNOTS, 2, 3]))
        offsets = np.vstack([np.zeros(6), _stretched(knots.reshape(-1, 3)).reshape(KNOTS, 6)])
        lacking_m = goal * _GOAL_UNIT_M - position_of(start) - offsets[-1, :3]
        anchor = int(anchors.argmax()) if (anchors > 0).any() else None
        lacking_m = lacking_m * (0, 0, 1) if anchor is None else lacking_m + things_m[anchor]
        gone_m = along_m(offsets)
        offsets[:, :3] += np.outer(bending(gone_m, gone_m[-1]), lacking_m)
        return Action(start, offsets, bool(endings[0] > 0), bool(endings[1] > 0), anchor)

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
