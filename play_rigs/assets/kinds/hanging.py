"""A roll of tape that stands on its edge with its axis along y, and a stand whose hook points along +x."""

from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose, transform
from play_rigs.assets.meshes import Part, cuboid, faceted, join, lathe, tube
from play_rigs.assets.pieces import Box, Hull, Solid, box, ring
from play_rigs.assets.textures import glaze, wood
from play_rigs.scene import Thing

HOOK_M = 0.03
WIRE_RADIUS_M = 0.0025
_TIP_M = 0.006
_HOOK_BELOW_TOP_M = 0.02
_FOOT_M = 0.014
_POST_M = (0.02, 0.03)
_CORE_M = 0.002
_ON_EDGE = make_pose((0, 0, 0), Rotation.from_euler("x", np.pi / 2))


def hole_radius_m(tape: Thing) -> float:
    return 0.3 * tape.size_m[0]


def tape_solid(tape: Thing) -> Solid:
    radius_m, half_m = tape.size_m[0] / 2, tape.size_m[1] / 2
    wedges = ring(hole_radius_m(tape), radius_m, (-half_m, half_m), 20)
    pieces = tuple(Hull(transform(_ON_EDGE, wedge.points_m)) for wedge in wedges)
    return Solid(pieces, radius_m, rolling_friction_m=0.001)


def tape_looks(tape: Thing) -> list[Part]:
    outer_m, half_m, hole_m = tape.size_m[0] / 2, tape.size_m[1] / 2, hole_radius_m(tape)
    core_m = hole_m + _CORE_M
    wound = faceted([(core_m, -half_m), (outer_m, -half_m), (outer_m, half_m), (core_m, half_m)], 32)
    core = faceted([(core_m, half_m), (hole_m, half_m), (hole_m, -half_m), (core_m, -half_m)], 32)
    return [
        Part(wound.moved(_ON_EDGE), glaze(tape.colour, [], tape.colour, size=64), gloss=0.4),
        Part(core.moved(_ON_EDGE), colour=(0.82, 0.74, 0.6)),
    ]


def hook_m(stand: Thing) -> Array:
    """The wire's centre line: where it leaves the post, where it bends upward, and its tip."""
    root_m = np.array([-0.1 * stand.size_m[0], 0, stand.size_m[2] / 2 - _HOOK_BELOW_TOP_M])
    return np.asarray(root_m + np.array([(0, 0, 0), (HOOK_M - _TIP_M, 0, 0), (HOOK_M, 0, _TIP_M)]))


def _foot_and_post(stand: Thing) -> tuple[Box, Box]:
    x, y, z = stand.size_m
    post = box((*_POST_M, z - _FOOT_M), (hook_m(stand)[0, 0] - _POST_M[0] / 2, 0, _FOOT_M / 2))
    return box((x, y, _FOOT_M), (0, 0, (_FOOT_M - z) / 2)), post


def stand_solid(stand: Thing) -> Solid:
    wires = [
        Hull(tube(ends, WIRE_RADIUS_M, (0, 1, 0), 8).vertices_m)
        for ends in map(np.array, pairwise(hook_m(stand)))
    ]
    x, y, z = stand.size_m
    return Solid((*_foot_and_post(stand), *wires), float(np.hypot(x, y)) / 2, np.array([0, 0, -0.35 * z]))


def stand_looks(stand: Thing) -> list[Part]:
    line_m = hook_m(stand)
    cap = lathe(np.array([(0, -1), (0.9, -0.5), (0.9, 0.5), (0, 1)]) * WIRE_RADIUS_M, 8)
    wire = [tube(line_m, WIRE_RADIUS_M, (0, 1, 0), 8), cap.moved(make_pose(line_m[-1]))]
    timber = join(cuboid(piece, max(stand.size_m)) for piece in _foot_and_post(stand))
    return [
        Part(timber, wood(stand.colour, 256, 2, 1.0)),
        Part(join(wire), colour=(0.8, 0.81, 0.83), gloss=0.8),
    ]
