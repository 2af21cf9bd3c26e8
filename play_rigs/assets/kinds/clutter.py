"""Small things that stand about: a bottle, a toy cone, a spool, a ball, a block and a rubber duck."""

import numpy as np
from numpy.typing import ArrayLike

from play_core.geometry.poses import Array, make_pose
from play_rigs.assets.meshes import Mesh, Part, cuboid, faceted, join, lathe, sheet
from play_rigs.assets.pieces import Hull, Solid, box, prism, revolve
from play_rigs.assets.textures import glaze, label, wood
from play_rigs.scene import Thing

_WHITE = (0.94, 0.94, 0.92)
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
