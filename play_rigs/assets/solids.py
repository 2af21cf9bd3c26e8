"""What each kind of object is to the touch: convex pieces, in the frame of its bounding box's centre."""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from play_core.geometry.poses import Array
from play_rigs.assets.kinds import KINDS
from play_rigs.assets.pieces import WALL_M, Box, Hull, Solid, box, prism, staved_vessel
from play_rigs.scene import Furniture, Thing

BOARD_M = 0.016
TABLE_TOP_M = 0.035
PINEAPPLE_BODY = 0.65
"""The share of a pineapple's length that is fruit; the rest is its crown."""
CARTON_BODY = 0.8
"""The share of a carton's height below its gable."""


def bowl_wall_m(bowl: Thing) -> Array:
    """The wall's mid-line as (radius, height), from the edge of the flat floor to an upright rim."""
    radius_m, height_m = (bowl.size_m[0] - WALL_M) / 2, bowl.size_m[2]
    shares = np.array([(0.66, 0.0), (0.89, 0.24), (0.996, 0.58), (1.0, 1.0)])
    return np.asarray(shares * (radius_m, height_m - WALL_M / 2) + (0, (WALL_M - height_m) / 2))


def mug_wall_m(mug: Thing) -> Array:
    radius_m, height_m = (mug.size_m[1] - WALL_M) / 2, mug.size_m[2]
    return np.array([(radius_m, (WALL_M - height_m) / 2), (radius_m, height_m / 2)])


def pineapple_profile_m(pineapple: Thing, along: Array) -> Array:
    """(Radius, distance from the fruit's centre) at shares of its half-length, from -1 to 1."""
    radius_m = pineapple.size_m[1] / 2 * (1 - np.abs(along) ** 3.2) ** (1 / 2.4)
    return np.column_stack([radius_m, along * pineapple.size_m[0] * PINEAPPLE_BODY / 2])


def _bowl(bowl: Thing) -> Solid:
    radius_m = bowl.size_m[0] / 2
    pieces = staved_vessel(bowl_wall_m(bowl), 24, np.zeros(3))
    return Solid(tuple(pieces), radius_m, np.array([0, 0, -bowl.size_m[2] / 5]), radius_m - WALL_M)


def _mug(mug: Thing) -> Solid:
    length_m, width_m, height_m = mug.size_m
    centre_m = np.array([(width_m - length_m) / 2, 0, 0])
    handle = box((length_m - width_m, 0.01, 0.65 * height_m), (width_m / 2, 0, 0))
    return Solid(
        (*staved_vessel(mug_wall_m(mug), 12, centre_m), handle), length_m / 2, centre_m, width_m / 2 - WALL_M
    )


def _pineapple(pineapple: Thing) -> Solid:
    length_m, width_m, _ = pineapple.size_m
    body_m = length_m * PINEAPPLE_BODY
    centre_m = np.array([(body_m - length_m) / 2, 0, 0])
    # Flat facets stand for its knobbly skin, and keep it still in simulators without rolling friction.
    fruit = pineapple_profile_m(pineapple, np.array([-0.99, -0.85, -0.6, -0.3, 0.3, 0.6, 0.85, 0.99]))
    fruit[:, 0] /= np.cos(np.pi / 12)
    crown = [(0.15 * width_m, body_m / 2), (0.38 * width_m, 0.5 * length_m), (0.005, length_m - body_m / 2)]
    hulls = tuple(Hull(np.roll(prism(profile, 12), 1, axis=1) + centre_m) for profile in (fruit, crown))
    return Solid(hulls, length_m / 2, centre_m, rolling_friction_m=0.002)


def _can(can: Thing) -> Solid:
    radius_m, half_m = can.size_m[0] / 2, can.size_m[2] / 2
    return Solid((Hull(prism([(radius_m, -half_m), (radius_m, half_m)], 16)),), radius_m)


def _carton(carton: Thing) -> Solid:
    corners = [*product((-1, 1), (-1, 1), (-1, 2 * CARTON_BODY - 1)), (0, -1, 1), (0, 1, 1)]
    return Solid((Hull(np.array(corners) * carton.size_m / 2),), float(np.hypot(*carton.size_m[:2])) / 2)


_SOLIDS: dict[str, Callable[[Thing], Solid]] = {
    "bowl": _bowl,
    "pineapple": _pineapple,
    "mug": _mug,
    "can": _can,
    "carton": _carton,
} | {name: solid for name, (solid, _) in KINDS.items()}


@cache
def solid_of(thing: Thing) -> Solid:
    return _SOLIDS[thing.kind](thing)


def boards_of(furniture: Furniture) -> list[Box]:
    """The boards and legs of a piece, its top first. A shelf is open towards -y."""
    x, y, z = furniture.size_m
    if furniture.kind == "table":
        corners = product((0.06 - x / 2, x / 2 - 0.06), (0.06 - y / 2, y / 2 - 0.06))
        legs = [box((0.06, 0.06, z - TABLE_TOP_M), (*corner, -TABLE_TOP_M / 2)) for corner in corners]
        return [box((x, y, TABLE_TOP_M), (0, 0, (z - TABLE_TOP_M) / 2)), *legs]
    inner_x, inner_z = x - 2 * BOARD_M, z - 2 * BOARD_M
    return [
        *(box((x, y, BOARD_M), (0, 0, side * (z - BOARD_M) / 2)) for side in (1, -1)),
        *(box((BOARD_M, y, inner_z), (side * (x - BOARD_M) / 2, 0, 0)) for side in (1, -1)),
        box((inner_x, BOARD_M, inner_z), (0, (y - BOARD_M) / 2, 0)),
    ]


def books_of(furniture: Furniture) -> list[Box]:
    """A row of books at one end of a shelf; none for a table."""
    if furniture.kind != "shelf":
        return []
    x, y, z = np.subtract(furniture.size_m, 2 * BOARD_M)
    widths_m = x * np.array([0.05, 0.07, 0.04, 0.06, 0.08, 0.05])
    heights_m = z * np.array([0.92, 0.84, 0.9, 0.78, 0.88, 0.8])
    centres_m = np.cumsum(widths_m) - (widths_m + x) / 2
    return [
        box(
            (0.95 * width_m, 0.7 * height_m, height_m),
            (centre_m, (0.7 * height_m - y) / 2, (height_m - z) / 2),
        )
        for width_m, height_m, centre_m in zip(widths_m, heights_m, centres_m, strict=True)
    ]
