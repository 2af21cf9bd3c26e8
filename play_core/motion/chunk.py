"""The unit of motion that every policy produces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from play_core.geometry.poses import Array, angle_between, step_lengths_m

_TURN_RAD_S, _LEAST_STEP_S = 0.7, 0.1


@dataclass(frozen=True, eq=False)
class Chunk:
    """A timed path for the point between the fingertips, with gripper commands.

    Attributes:
        times_s: (N,) rising from 0. The gate may take longer, and never goes faster.
        base_from_tcp: (N, 4, 4) poses.
        grasping: (N,) bool. Where it differs from the knot before (for the first knot, from the
            gripper's last command), the arm comes to rest and the gripper grasps or opens.
        loads_m: For each grasp that begins in this chunk, in order, the (M, 3) base-frame surface points
            of what it picks up. Empty where the policy does not know.
    """

    times_s: Array
    base_from_tcp: Array
    grasping: Array
    loads_m: tuple[Array, ...] = ()

    @staticmethod
    def through(stops: Sequence[tuple[Array, bool, float]], loads_m: tuple[Array, ...] = ()) -> "Chunk":
        """Straight lines. Each stop is a pose, whether the fingers grasp there, and the speed on the way."""
        poses, grasping, speeds_m_s = map(np.array, zip(*stops, strict=True))
        steps_s = np.maximum(
            step_lengths_m(poses) / speeds_m_s[1:],
            angle_between(poses[:-1], poses[1:]) / _TURN_RAD_S,
        )
        return Chunk(np.cumsum([0.0, *steps_s.clip(min=_LEAST_STEP_S)]), poses, grasping, loads_m)

    def grasps_after(self, knot: int) -> int:
        return int(np.sum(self.grasping[knot + 1 :] & ~self.grasping[knot:-1]))

    def until(self, knot: int | None) -> "Chunk":
        """The chunk up to and with that knot, or all of it for None."""
        if knot is None:
            return self
        kept = slice(knot + 1)
        loads_m = self.loads_m[: len(self.loads_m) - self.grasps_after(knot)]
        return Chunk(self.times_s[kept], self.base_from_tcp[kept], self.grasping[kept], loads_m)
