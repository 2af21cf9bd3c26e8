"""What each kind of object is to the touch: convex pieces, in the frame of its bounding box's centre."""

from functools import cache
from itertools import product

import numpy as np

from play_rigs.assets.kinds import KINDS
from play_rigs.assets.pieces import Box, Solid, box
from play_rigs.scene import Furniture, Thing

BOARD_M = 0.016
TABLE_TOP_M = 0.035


@cache
def solid_of(thing: Thing) -> Solid:
    make_solid, _ = KINDS[thing.kind]
    return make_solid(thing)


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
