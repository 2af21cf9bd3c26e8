"""Round containers with a flat floor: a woven basket and a cup with flared walls, a bowl, and a mug."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from play_core.geometry.poses import Array, make_pose
from play_rigs.assets.meshes import Part, join, lathe, sheet, tube, vessel
from play_rigs.assets.pieces import WALL_M, Solid, box, staved_vessel
from play_rigs.assets.textures import glaze, mottle, tinted
from play_rigs.scene import Colour, Thing

_FOOT = 0.8
"""The floor's radius, as a share of the rim's."""
_STAKES = 26
_WITHY_M = 0.0028
_CREAM = (0.93, 0.91, 0.84)


def _flared_wall_m(thing: Thing) -> Array:
    radius_m, height_m = (thing.size_m[0] - WALL_M) / 2, thing.size_m[2]
    return np.array([(_FOOT * radius_m, (WALL_M - height_m) / 2), (radius_m, height_m / 2)])


def flared_solid(thing: Thing) -> Solid:
    radius_m = thing.size_m[0] / 2
    pieces = staved_vessel(_flared_wall_m(thing), 24, np.zeros(3))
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
    foot_m, rim_m = _flared_wall_m(cup)
    texture = glaze(cup.colour, [(0.4, 0.44), (0.49, 1.0)], (0.94, 0.93, 0.89))
    return [Part(vessel(np.linspace(foot_m, rim_m, 5), 32), texture, gloss=0.5)]


def basket_looks(basket: Thing) -> list[Part]:
    """Withies that pass in and out of upright stakes, under a twisted rim, on a woven floor."""
    foot_m, rim_m = _flared_wall_m(basket)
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


def _bowl_wall_m(bowl: Thing) -> Array:
    """The wall's mid-line as (radius, height), from the edge of the flat floor to an upright rim."""
    radius_m, height_m = (bowl.size_m[0] - WALL_M) / 2, bowl.size_m[2]
    shares = np.array([(0.66, 0.0), (0.89, 0.24), (0.996, 0.58), (1.0, 1.0)])
    return np.asarray(shares * (radius_m, height_m - WALL_M / 2) + (0, (WALL_M - height_m) / 2))


def bowl_solid(bowl: Thing) -> Solid:
    radius_m = bowl.size_m[0] / 2
    pieces = staved_vessel(_bowl_wall_m(bowl), 24, np.zeros(3))
    return Solid(tuple(pieces), radius_m, np.array([0, 0, -bowl.size_m[2] / 5]), radius_m - WALL_M)


def bowl_looks(bowl: Thing) -> list[Part]:
    wall_m = _bowl_wall_m(bowl)
    smooth_m = PchipInterpolator(np.arange(len(wall_m)), wall_m)([0, 0.5, 1, 1.5, 2, 3])
    texture = glaze(bowl.colour, [(0.478, 0.53), (0.6, 0.612)], _CREAM)
    return [Part(vessel(smooth_m, 36), texture, gloss=0.5)]


def _mug_wall_m(mug: Thing) -> Array:
    radius_m, height_m = (mug.size_m[1] - WALL_M) / 2, mug.size_m[2]
    return np.array([(radius_m, (WALL_M - height_m) / 2), (radius_m, height_m / 2)])


def mug_solid(mug: Thing) -> Solid:
    length_m, width_m, height_m = mug.size_m
    centre_m = np.array([(width_m - length_m) / 2, 0, 0])
    handle = box((length_m - width_m, 0.01, 0.65 * height_m), (width_m / 2, 0, 0))
    return Solid(
        (*staved_vessel(_mug_wall_m(mug), 12, centre_m), handle), length_m / 2, centre_m, width_m / 2 - WALL_M
    )


def mug_looks(mug: Thing) -> list[Part]:
    length_m, width_m, height_m = mug.size_m
    thickness_m, turn = 0.005, np.linspace(-np.pi / 2, np.pi / 2, 8)[:, None]
    around = np.linspace(0, 2 * np.pi, 7)
    reach_m = length_m - width_m + WALL_M / 2 - thickness_m + thickness_m * np.cos(around)
    rise_m = 0.27 * height_m + thickness_m * np.cos(around)
    x_m, y_m = (width_m - WALL_M) / 2 + reach_m * np.cos(turn), thickness_m * np.sin(around)
    handle = sheet(np.stack(np.broadcast_arrays(x_m, y_m, rise_m * np.sin(turn)), axis=-1))
    foot_m, rim_m = _mug_wall_m(mug)
    cup = vessel(np.linspace(foot_m, rim_m, 4), 20)
    texture = glaze(mug.colour, [(0.36, 0.42), (0.32, 0.335)], (0.35, 0.22, 0.16), size=128)
    pose = make_pose(mug_solid(mug).centre_m)
    return [Part(cup.moved(pose), texture, gloss=0.5), Part(handle.moved(pose), colour=mug.colour, gloss=0.5)]
