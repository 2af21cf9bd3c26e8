"""Round containers with a flat floor and a straight, flared wall: a woven basket and a cup."""

import numpy as np

from play_core.geometry.poses import Array
from play_rigs.assets.meshes import Part, join, lathe, tube, vessel
from play_rigs.assets.pieces import WALL_M, Solid, staved_vessel
from play_rigs.assets.textures import glaze, mottle, tinted
from play_rigs.scene import Colour, Thing

_FOOT = 0.8
"""The floor's radius, as a share of the rim's."""
_STAKES = 26
_WITHY_M = 0.0028


def _wall_m(thing: Thing) -> Array:
    radius_m, height_m = (thing.size_m[0] - WALL_M) / 2, thing.size_m[2]
    return np.array([(_FOOT * radius_m, (WALL_M - height_m) / 2), (radius_m, height_m / 2)])


def flared_solid(thing: Thing) -> Solid:
    radius_m = thing.size_m[0] / 2
    pieces = staved_vessel(_wall_m(thing), 24, np.zeros(3))
    centre_m = np.array([0, 0, -thing.size_m[2] / 6])
    # A rigid finger meets a flared wall at one point. The lever is that of a rubber pad, which lies flat.
    return Solid(
        tuple(pieces),
        radius_m,
        centre_m,
        radius_m - WALL_M,
        rolling_friction_m=0.0005,
        twisting_friction_m=0.007,
    )


def cup_looks(cup: Thing) -> list[Part]:
    foot_m, rim_m = _wall_m(cup)
    texture = glaze(cup.colour, [(0.4, 0.44), (0.49, 1.0)], (0.94, 0.93, 0.89))
    return [Part(vessel(np.linspace(foot_m, rim_m, 5), 32), texture, gloss=0.5)]


def basket_looks(basket: Thing) -> list[Part]:
    """Withies that pass in and out of upright stakes, under a twisted rim, on a woven floor."""
    foot_m, rim_m = _wall_m(basket)
    around = np.linspace(0, 2 * np.pi, 4 * _STAKES + 1)

    def circle_m(radius_m: Array, height_m: Array) -> Array:
        return np.stack(
            np.broadcast_arrays(radius_m * np.cos(around), radius_m * np.sin(around), height_m), 1
        )

    rows = np.linspace(foot_m, rim_m - (0, 3 * _WITHY_M), round(basket.size_m[2] / (2.2 * _WITHY_M)))
    weave_m = 0.8 * _WITHY_M * np.cos(_STAKES / 2 * around)
    withies = [
        tube(circle_m(radius_m + (-1) ** row * weave_m, height_m), _WITHY_M, (0, 0, 1), 5)
        for row, (radius_m, height_m) in enumerate(rows)
    ]
    twists = [9 * around + strand * 2 * np.pi / 3 for strand in range(3)]
    rim = [
        tube(
            circle_m(rim_m[0] + _WITHY_M * (np.cos(twist) - 0.5), rim_m[1] + _WITHY_M * (np.sin(twist) - 2)),
            _WITHY_M,
            (0, 0, 1),
            5,
        )
        for twist in twists
    ]
    ends_m = np.stack([circle_m(*foot_m), circle_m(*rim_m - (0, 2 * _WITHY_M))], axis=1)[:-1:4]
    stakes = [tube(ends, 0.8 * _WITHY_M, np.cross(ends[0], (0, 0, 1)), 5) for ends in ends_m]
    floor = lathe([(foot_m[0], foot_m[1] + WALL_M / 2), (0, foot_m[1] + WALL_M / 2)], 2 * _STAKES)
    straw = tinted(basket.colour, 1 + 0.11 * mottle(np.random.default_rng(6), (40, 4), 128))
    return [
        Part(join(withies[::2]), straw),
        Part(join([*withies[1::2], *rim]), 0.84 * straw[::-1]),
        Part(join(stakes), 0.65 * straw),
        Part(floor, _woven(basket.colour, round(foot_m[0] / (2.2 * _WITHY_M)))),
    ]


def _woven(colour: Colour, rows: int, size: int = 512) -> Array:
    across, along = np.meshgrid(np.arange(size) / size * rows, np.arange(size) / size, indexing="ij")
    rounded = np.sin(np.pi * (across % 1)) ** 0.6
    over = 0.78 + 0.26 * np.cos(np.pi * (_STAKES * along + np.floor(across)))
    grain = 0.05 * mottle(np.random.default_rng(7), (60, 20), size)
    return tinted(colour, (0.35 + 0.7 * rounded) * over + grain)
