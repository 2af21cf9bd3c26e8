"""Where a part is to go, and the way to its seat."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from play_core.geometry.poses import Array, make_pose

LEVER_M = 0.05
"""A turn counts as the move that it gives a point this far away."""
LOOSEST_M = 0.05
"""The tolerance with which play begins."""
_LIFT_M, _HOVER_M = 0.025, 0.008
_LIFTED_M, _ALIGNED_M, _ASTRAY_M = 0.025, 0.006, 0.012


class Goal(NamedTuple):
    """If the part `is_round`, its turn about its own z is free."""

    pose: Array
    is_round: bool

    def error(self, part: Array) -> Array:
        """The shift and the rotation vector that would take the part there."""
        if self.is_round:
            (ax, ay, az), (bx, by, bz) = part[:3, 2].tolist(), self.pose[:3, 2].tolist()
            axis = (ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
            sine = math.hypot(*axis) + 1e-12
            turn_rad = np.multiply(axis, math.atan2(sine, ax * bx + ay * by + az * bz) / sine)
        else:
            turn_rad = cv2.Rodrigues(self.pose[:3, :3] @ part[:3, :3].T)[0][:, 0]
        return np.concatenate([self.pose[:3, 3] - part[:3, 3], turn_rad])

    def distance_m(self, part: Array) -> float:
        error = self.error(part).tolist()
        return math.hypot(*error[:3]) + LEVER_M * math.hypot(*error[3:])


class Route:
    """The assembly taken apart, backwards: up from the table, over the seat, and `depth_m` down into it.

    Attributes:
        stage: Which of those it is at.
    """

    def __init__(self, seat: Array, depth_m: float, first: Array) -> None:
        lifted = make_pose([*first[:2, 3], seat[2, 3] + depth_m + _LIFT_M])
        over = seat @ make_pose([0.0, 0.0, depth_m + _HOVER_M])
        self._goals, self.stage = [Goal(one, True) for one in (lifted, over, seat)], 0

    def goal(self, seen: Array, part: Array) -> Goal:
        """For a part that was `seen` there, and is at `part` if it has gone with the hand since."""
        lifted, over, _ = self._goals
        if self.stage == 0:
            self.stage += bool(seen[2, 3] > lifted.pose[2, 3] - _LIFTED_M)
        elif self.stage == 1:
            self.stage += over.distance_m(part) < _ALIGNED_M
        elif math.hypot(*over.error(part)[:2]) > _ASTRAY_M:
            self.stage = 1
        return self._goals[self.stage]
