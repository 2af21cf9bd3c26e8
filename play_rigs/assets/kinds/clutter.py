"""Things that stand about: a bottle, a toy cone, a spool, a ball, a block, a duck, a can and a carton."""

from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike

from play_core.geometry.poses import Array, make_pose
from play_rigs.assets.meshes import Mesh, Part, cuboid, faceted, join, lathe, sheet
from play_rigs.assets.pieces import Hull, Solid, box, prism, revolve
from play_rigs.assets.textures import glaze, label, wood
from play_rigs.scene import Thing

_WHITE = (0.94, 0.94, 0.92)
_CARTON_BODY = 0.8
"""The share of a carton's height below its gable."""
# (Radius, height) as shares of the half sizes.
_PROFILES = {
    "bottle": np.array([(0.9, -1), (1, -0.92), (1, 0.3), (0.8, 0.5), (0.42, 0.66), (0.42, 1)]),
    "cone": np.array([(1, -1), (1, -0.88), (0.7, -0.88), (0.14, 1)]),
    "spool": np.array([(1, -1), (1, -0.8), (0.72, -0.8), (0.72, 0.8), (1, 0.8), (1, 1)]),
}
# Centres and radii, as shares of the half sizes.
_DUCK_BODY = ((-0.1, 0, -0.5), (0.8, 1, 0.58))
_DUCK_HEAD = ((0.32, 0, 0.5), (0.43, 0.62, 0.5))
_DUCK_TAIL = ((-0.75, 0, -0.12), (0.25, 0.4, 0.35))
_DUCK_BILL = ((0.78, 0, 0.38), (0.22, 0.36, 0.11))


def _profile_m(thing: Thing) -> Array:
    return np.asarray(_PROFILES[thing.kind] * thing.size_m[1:] / 2)


def turned_solid(thing: Thing) -> Solid:
    profile_m = _profile_m(thing)
    centre_m = np.array([0, 0, np.average(profile_m[:, 1], weights=profile_m[:, 0] ** 2)])
    return Solid((Hull(prism(profile_m, 16)),), thing.size_m[0] / 2, centre_m)


def bottle_looks(bottle: Thing) -> list[Part]:
    profile_m = _profile_m(bottle)
    neck_m, top_m = profile_m[-2:]
    return [
        Part(lathe(profile_m[1:3], 20), label(bottle.colour, "SOAP", 2), gloss=0.5),
        Part(join([lathe(profile_m[:2], 20), lathe(profile_m[2:-1], 20)]), colour=bottle.colour, gloss=0.5),
        Part(faceted([neck_m, top_m, (0, top_m[1])], 20), colour=_WHITE),
    ]


def cone_looks(cone: Thing) -> list[Part]:
    profile_m = _profile_m(cone)
    ends = [faceted(profile_m[:3], 20), faceted([profile_m[-1], (0, profile_m[-1, 1])], 20)]
    stripes = glaze(cone.colour, [(0.3, 0.45), (0.6, 0.75)], _WHITE, size=64)
    return [Part(lathe(profile_m[2:], 20), stripes), Part(join(ends), colour=cone.colour)]


def spool_looks(spool: Thing) -> list[Part]:
    profile_m = _profile_m(spool)
    ends = [faceted(profile_m[:3], 20), faceted([*profile_m[3:], (0, profile_m[-1, 1])], 20)]
    turns = [(start, start + 0.015) for start in np.arange(0, 0.98, 0.06)]
    thread = glaze(spool.colour, turns, (0.1, 0.1, 0.12), size=128)
    return [Part(lathe(profile_m[2:4], 20), thread), Part(join(ends), colour=(0.8, 0.66, 0.45))]


def _ellipsoid(centre_m: ArrayLike, radii_m: ArrayLike) -> Mesh:
    latitudes = np.linspace(-np.pi / 2, np.pi / 2, 13) * 0.999
    sphere = revolve(np.column_stack([np.cos(latitudes), np.sin(latitudes)]), np.linspace(0, 2 * np.pi, 21))
    return sheet(sphere * np.asarray(radii_m)).moved(make_pose(centre_m))


def ball_solid(ball: Thing) -> Solid:
    skin = _ellipsoid((0, 0, 0), np.divide(ball.size_m, 2))
    return Solid((Hull(skin.vertices_m),), ball.size_m[0] / 2, rolling_friction_m=0.0005)


def ball_looks(ball: Thing) -> list[Part]:
    return [Part(_ellipsoid((0, 0, 0), np.divide(ball.size_m, 2)), colour=ball.colour, gloss=0.6)]


def block_solid(block: Thing) -> Solid:
    return Solid((box(block.size_m, (0, 0, 0)),), float(np.hypot(*block.size_m[:2])) / 2)


def block_looks(block: Thing) -> list[Part]:
    return [Part(cuboid(box(block.size_m, (0, 0, 0)), max(block.size_m)), wood(block.colour, 128, 1, 0.7))]


def _duck_piece(duck: Thing, piece: tuple[ArrayLike, ArrayLike]) -> Mesh:
    """Flattened where it would reach below the duck's base."""
    half_m = np.divide(duck.size_m, 2)
    mesh = _ellipsoid(*(half_m * np.asarray(shares) for shares in piece))
    mesh.vertices_m[:, 2] = np.maximum(mesh.vertices_m[:, 2], -half_m[2])
    return mesh


def duck_solid(duck: Thing) -> Solid:
    hulls = tuple(Hull(_duck_piece(duck, piece).vertices_m) for piece in (_DUCK_BODY, _DUCK_HEAD))
    return Solid(hulls, duck.size_m[0] / 2, np.multiply(_DUCK_BODY[0], duck.size_m) / 2)


def duck_looks(duck: Thing) -> list[Part]:
    eyes = [_duck_piece(duck, ((0.58, side * 0.4, 0.68), (0.06, 0.09, 0.07))) for side in (1, -1)]
    rubber = [_duck_piece(duck, piece) for piece in (_DUCK_BODY, _DUCK_HEAD, _DUCK_TAIL)]
    return [
        Part(join(rubber), colour=duck.colour, gloss=0.4),
        Part(_duck_piece(duck, _DUCK_BILL), colour=(0.92, 0.35, 0.08)),
        Part(join(eyes), colour=(0.05, 0.05, 0.05)),
    ]


def can_solid(can: Thing) -> Solid:
    radius_m, half_m = can.size_m[0] / 2, can.size_m[2] / 2
    return Solid((Hull(prism([(radius_m, -half_m), (radius_m, half_m)], 16)),), radius_m)


def can_looks(can: Thing) -> list[Part]:
    scale_m = np.array(can.size_m[1:]) / 2
    side = lathe(np.array([(1, -0.9), (1, 0.82)]) * scale_m, 20)
    foot = lathe(np.array([(0, -1), (0.82, -1), (1, -0.9)]) * scale_m, 20)
    lid = lathe(np.array([(1, 0.82), (0.84, 0.95), (0.84, 1), (0.76, 0.94), (0, 0.94)]) * scale_m, 20)
    tab = cuboid(box((0.7 * scale_m[0], 0.4 * scale_m[0], 0.002), (0.2 * scale_m[0], 0, 0.95 * scale_m[1])))
    return [
        Part(side, label(can.colour, "COLA", 2), gloss=0.6),
        Part(join([foot, lid]), colour=(0.78, 0.79, 0.81), gloss=0.8),
        Part(tab, colour=(0.4, 0.4, 0.42)),
    ]


def carton_solid(carton: Thing) -> Solid:
    corners = [*product((-1, 1), (-1, 1), (-1, 2 * _CARTON_BODY - 1)), (0, -1, 1), (0, 1, 1)]
    return Solid((Hull(np.array(corners) * carton.size_m / 2),), float(np.hypot(*carton.size_m[:2])) / 2)


def carton_looks(carton: Thing) -> list[Part]:
    half_m = np.array(carton.size_m) / 2
    eaves = 2 * _CARTON_BODY - 1
    corners = [(1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
    sides, top = [], []
    for ends in pairwise(corners):
        sides.append(sheet(np.array([[(x, y, z) for x, y in ends] for z in (-1, eaves)]) * half_m))
        gable = [[(x, y, eaves) for x, y in ends], [(0.02 * x, y, 0.88) for x, y in ends]]
        top.append(sheet(np.array(gable) * half_m))
    seam = cuboid(box(half_m * (0.08, 2, 0.14), half_m * (0, 0, 0.93)))
    bottom = sheet(np.array([[(x, y, -1) for x in (1, -1)] for y in (-1, 1)]) * half_m)
    return [
        Part(join(sides), label(carton.colour, "MILK", 1)),
        Part(join([*top, seam, bottom]), colour=_WHITE),
    ]
