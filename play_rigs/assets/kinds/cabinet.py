"""A small cabinet. Its door faces +x and is hinged at +y; the knob is an upright disc, edge on to it."""

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose, transform
from play_rigs.assets.meshes import Part, cuboid, faceted, join
from play_rigs.assets.pieces import Box, Door, Hull, Solid, box, prism
from play_rigs.assets.textures import wood
from play_rigs.scene import Thing

KNOB_THICKNESS_M = 0.005
_KNOB_RADIUS_M = 0.011
_NECK_M = 0.01
_KNOB_INSET_M = 0.022
_PANEL_M = 0.01
_GAP_M = 0.002
_KNOB_RIM_M = [(_KNOB_RADIUS_M, -KNOB_THICKNESS_M / 2), (_KNOB_RADIUS_M, KNOB_THICKNESS_M / 2)]


def knob_m(cabinet: Thing) -> Array:
    """The knob's centre while the door is shut."""
    x, y, z = np.divide(cabinet.size_m, 2)
    return np.array([x - _KNOB_RADIUS_M, _KNOB_INSET_M - y, z - _KNOB_INSET_M])


def hinge_m(cabinet: Thing) -> Array:
    return np.array([_front_m(cabinet) - _PANEL_M, cabinet.size_m[1] / 2, 0])


def _front_m(cabinet: Thing) -> float:
    return cabinet.size_m[0] / 2 - 2 * _KNOB_RADIUS_M - _NECK_M


def _carcass(cabinet: Thing) -> list[Box]:
    x, y, z = cabinet.size_m
    depth_m = x / 2 + _front_m(cabinet) - _PANEL_M - _GAP_M
    middle_m, inner_y, inner_z = (depth_m - x) / 2, y - 2 * _PANEL_M, z - 2 * _PANEL_M
    return [
        *(box((depth_m, y, _PANEL_M), (middle_m, 0, side * (z - _PANEL_M) / 2)) for side in (1, -1)),
        *(box((depth_m, _PANEL_M, inner_z), (middle_m, side * (y - _PANEL_M) / 2, 0)) for side in (1, -1)),
        box((_PANEL_M, inner_y, inner_z), ((_PANEL_M - x) / 2, 0, 0)),
    ]


def _door(cabinet: Thing) -> tuple[Box, Box, Array]:
    """The panel, the knob's neck, and the pose of its disc."""
    _, y, z = cabinet.size_m
    panel = box((_PANEL_M, y, z - 2 * _GAP_M), (_front_m(cabinet) - _PANEL_M / 2, 0, _GAP_M))
    neck = box((_NECK_M + _GAP_M, 0.004, 0.008), knob_m(cabinet) - (_KNOB_RADIUS_M + _NECK_M / 2, 0, 0))
    return panel, neck, make_pose(knob_m(cabinet), Rotation.from_euler("x", np.pi / 2))


def cabinet_solid(cabinet: Thing) -> Solid:
    x, y, _ = cabinet.size_m
    panel, neck, disc = _door(cabinet)
    knob = Hull(transform(disc, prism(_KNOB_RIM_M, 16)))
    door = Door((panel, neck, knob), hinge_m(cabinet))
    return Solid(tuple(_carcass(cabinet)), float(np.hypot(x, y)) / 2, np.array([-x / 6, 0, 0]), door=door)


def cabinet_looks(cabinet: Thing) -> list[Part]:
    panel, neck, disc = _door(cabinet)
    span_m = max(cabinet.size_m)
    knob = faceted([(0, _KNOB_RIM_M[0][1]), *_KNOB_RIM_M, (0, _KNOB_RIM_M[1][1])], 20).moved(disc)
    return [
        Part(join(cuboid(board, span_m) for board in _carcass(cabinet)), wood(cabinet.colour, 256, 3, 1.0)),
        Part(cuboid(panel, span_m), wood((0.86, 0.84, 0.76), 256, 5, 0.5), on_door=True),
        Part(join([knob, cuboid(neck)]), colour=(0.16, 0.15, 0.15), gloss=0.7, on_door=True),
    ]
