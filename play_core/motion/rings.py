"""Splits a load with a hole through it into convex pieces, so that a peg or a hook may enter the hole."""

import numpy as np

from play_core.geometry.points import outline, principal_yaw_rad, room_within, widest_gap_rad
from play_core.geometry.poses import Array, transform, turn_about
from play_core.motion.shapes import Convex

# A wider gap is more likely the floor of a bowl, too thin to tell from the table.
_RADIUS_RANGE_M = (0.01, 0.045)
_STEP_M = 0.003
_WIDEST_GAP_RAD = np.radians(45)
_SECTORS = 8


def ring_pieces(points_m: Array) -> tuple[Convex, ...]:
    """Sectors around a hole that is seen from above or from a side, in the base frame. Empty without one."""
    local_m = transform(turn_about(np.zeros(3), -principal_yaw_rad(points_m)), points_m)
    for flat_m in (local_m[:, [0, 1]], local_m[:, [0, 2]], local_m[:, [1, 2]]):
        if (centre_m := _hole_m(flat_m)) is not None:
            x_m, y_m = (flat_m - centre_m).T
            sectors = np.floor(np.arctan2(y_m, x_m) / (2 * np.pi) * _SECTORS) % _SECTORS
            return tuple(Convex.around(points_m[sectors == sector]) for sector in np.unique(sectors))
    return ()


def _hole_m(flat_m: Array) -> Array | None:
    """The centre of the largest empty circle, if the points close all round it."""
    if np.ptp(flat_m, axis=0).min() < 2 * _RADIUS_RANGE_M[0] or len(hull_m := outline(flat_m)) < 3:
        return None
    spots_m, radii_m = room_within(hull_m, flat_m, _STEP_M)
    centre_m, radius_m = spots_m[radii_m.argmax()], radii_m.max()
    rim_m = flat_m[np.linalg.norm(flat_m - centre_m, axis=1) < 1.5 * radius_m + _STEP_M]
    is_hole = _RADIUS_RANGE_M[0] < radius_m < _RADIUS_RANGE_M[1]
    return centre_m if is_hole and widest_gap_rad(rim_m, centre_m) < _WIDEST_GAP_RAD else None
