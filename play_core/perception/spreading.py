"""Aims a placement at a pose that play has not yet covered, within the area that the demos used."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from play_core.geometry.points import depth_inside, outline
from play_core.geometry.poses import Array

_BEYOND_DEMOS_M = 0.04
# Always taking the very emptiest spot would return for ever to one that the gate refuses.
_CANDIDATES = 8
_NEIGHBOURS = 4
# For each radian that a turn falls short of the least covered. A radian of the wrist's costs 1.
_YAW_WEIGHT = 2.0


@dataclass(frozen=True, eq=False)
class Spread:
    """`shown_m` (N, 2) is where the demos left the load, and `covered` (M, 3) play's x, y and yaw."""

    shown_m: Array
    covered: Array
    seed: int

    def choose(self, spots_m: Array) -> int | None:
        """One of the free spots (N, 2), by Mitchell's best candidate. None if all lie outside the area."""
        within = np.flatnonzero(depth_inside(area_around(self.shown_m, _BEYOND_DEMOS_M), spots_m) > 0)
        if not len(within):
            return None
        candidates = np.random.default_rng(self.seed).choice(within, _CANDIDATES)
        gaps_m = cKDTree(np.vstack([self.shown_m, self.covered[:, :2]])).query(spots_m[candidates])[0]
        return int(candidates[gaps_m.argmax()])

    def yaw_costs_rad(self, spot_m: Array, yaws_rad: Array) -> Array:
        """Least for the direction of the load's long axis that is farthest from those of its neighbours."""
        nearest = np.argsort(np.linalg.norm(self.covered[:, :2] - spot_m, axis=1))[:_NEIGHBOURS]
        turns_rad = (yaws_rad[:, None] - self.covered[nearest, 2] + np.pi / 2) % np.pi - np.pi / 2
        gaps_rad = np.abs(turns_rad).min(axis=1, initial=np.pi / 2)
        return np.asarray(_YAW_WEIGHT * (gaps_rad.max() - gaps_rad))


def area_around(spots_m: Sequence[Array] | Array, margin_m: float) -> Array:
    """The convex outline (K, 2) of all that is within the margin of some spots."""
    around_rad = np.arange(12) * np.pi / 6
    ring_m = margin_m * np.column_stack([np.cos(around_rad), np.sin(around_rad)])
    return outline((np.asarray(spots_m)[:, None, :2] + ring_m).reshape(-1, 2))
