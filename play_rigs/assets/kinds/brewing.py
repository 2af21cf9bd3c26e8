"""A coffee machine with a round holder on its head, towards +x, and a pod for it.

The bore and the pod are both straight, with sharp edges, so nothing guides one into the other.
"""

import numpy as np

from play_core.geometry.poses import Array, make_pose
from play_rigs.assets.meshes import Part, cuboid, faceted, join, lathe
from play_rigs.assets.pieces import Box, Hull, Solid, box, prism, ring
from play_rigs.assets.textures import glaze
from play_rigs.scene import Thing

BORE_DEPTH_M = 0.024
_COLLAR_M = 0.009
_SIDES = 32
_STEEL = (0.72, 0.73, 0.75)
_BLACK = (0.09, 0.09, 0.1)


def seat_m(brewer: Thing) -> Array:
    """The centre of the holder's floor."""
    return np.array([brewer.size_m[0] / 4, 0, brewer.size_m[2] / 2 - BORE_DEPTH_M])


def bore_radius_m(brewer: Thing) -> float:
    return (brewer.bore_m or 0.0) / 2


def _housing(brewer: Thing) -> tuple[Box, Box, Box]:
    """The foot, the tower and the head."""
    x, y, z = brewer.size_m
    top_m, foot_m, head_m = seat_m(brewer)[2], 0.12 * z, 0.24 * z
    tower_m = z - BORE_DEPTH_M - foot_m - head_m
    return (
        box((x, y, foot_m), (0, 0, (foot_m - z) / 2)),
        box((x / 2, y, tower_m), (-x / 4, 0, top_m - head_m - tower_m / 2)),
        box((x, y, head_m), (0, 0, top_m - head_m / 2)),
    )


def brewer_solid(brewer: Thing) -> Solid:
    x, y, z = brewer.size_m
    radius_m = bore_radius_m(brewer)
    staves = ring(radius_m, radius_m + _COLLAR_M, (0, BORE_DEPTH_M), _SIDES)
    collar = [Hull(stave.points_m + seat_m(brewer)) for stave in staves]
    return Solid((*_housing(brewer), *collar), float(np.hypot(x, y)) / 2, np.array([-x / 10, 0, -z / 6]))


def brewer_looks(brewer: Thing) -> list[Part]:
    x, y, z = brewer.size_m
    foot, tower, head = _housing(brewer)
    seat, inner_m = make_pose(seat_m(brewer)), bore_radius_m(brewer)
    outer_m, top_m = inner_m + _COLLAR_M, seat_m(brewer)[2]
    collar = faceted([(outer_m, 0), (outer_m, BORE_DEPTH_M), (inner_m, BORE_DEPTH_M)], _SIDES).moved(seat)
    bore = faceted([(inner_m, BORE_DEPTH_M), (inner_m, 0.0003), (0, 0.0003)], _SIDES).moved(seat)
    button = faceted([(0.07 * y, 0), (0.07 * y, 0.002), (0, 0.002)], 12)
    buttons = [button.moved(make_pose((-0.1 * x, side * 0.25 * y, top_m))) for side in (-1, 0, 1)]
    lid = box((0.24 * x, 0.84 * y, 0.002), (-0.34 * x, 0, top_m))
    grille = [
        box((0.4 * x, 0.05 * y, 0.002), (x / 4, share * y, foot.size_m[2] - z / 2))
        for share in np.linspace(-0.36, 0.36, 8)
    ]
    spout = lathe([(0.005, -0.014), (0.012, 0)], 12).moved(make_pose((x / 4, 0, top_m - head.size_m[2])))
    return [
        Part(join(map(cuboid, (tower, head))), colour=brewer.colour, gloss=0.5),
        Part(join([cuboid(foot), cuboid(lid), bore, spout]), colour=_BLACK, gloss=0.3),
        Part(join([collar, *buttons, *map(cuboid, grille)]), colour=_STEEL, gloss=0.7),
    ]


def pod_solid(pod: Thing) -> Solid:
    radius_m, half_m = pod.size_m[0] / 2, pod.size_m[2] / 2
    corner_m = radius_m / np.cos(np.pi / _SIDES)
    return Solid((Hull(prism([(corner_m, -half_m), (corner_m, half_m)], _SIDES)),), radius_m)


def pod_looks(pod: Thing) -> list[Part]:
    radius_m, half_m = pod.size_m[0] / 2, pod.size_m[2] / 2
    cup = faceted([(0, -half_m), (radius_m, -half_m), (radius_m, half_m)], _SIDES)
    foil = lathe([(radius_m, half_m), (0, half_m)], _SIDES)
    return [
        Part(cup, glaze((0.93, 0.92, 0.89), [(0.8, 0.84)], (0.7, 0.7, 0.68), size=64), gloss=0.3),
        Part(foil, glaze(pod.colour, [(0, 0.14), (0.5, 0.6)], (0.85, 0.8, 0.62), size=64), gloss=0.6),
    ]
