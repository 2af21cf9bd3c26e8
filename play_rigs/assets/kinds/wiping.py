"""A whiteboard that lies flat, and a pad with a firm back and a soft sole."""

import numpy as np

from play_rigs.assets.meshes import Part, cuboid, join
from play_rigs.assets.pieces import Box, Solid, box
from play_rigs.assets.textures import mottle, tinted
from play_rigs.scene import Thing

_FRAME_M = 0.009
_SOLE_SHARE = 0.4


def whiteboard_looks(board: Thing) -> list[Part]:
    x, y, z = board.size_m
    frame = [
        *(box((x, _FRAME_M, z), (0, side * (y - _FRAME_M) / 2, 0)) for side in (1, -1)),
        *(box((_FRAME_M, y - 2 * _FRAME_M, z), (side * (x - _FRAME_M) / 2, 0, 0)) for side in (1, -1)),
    ]
    face = box((x - 2 * _FRAME_M, y - 2 * _FRAME_M, z), (0, 0, 0))
    return [
        Part(cuboid(face), colour=board.colour, gloss=0.1),
        Part(join(map(cuboid, frame)), colour=(0.56, 0.58, 0.61), gloss=0.5),
    ]


def _back_and_sole(pad: Thing) -> tuple[Box, Box]:
    x, y, z = pad.size_m
    sole_m = _SOLE_SHARE * z
    return box((x, y, z - sole_m), (0, 0, sole_m / 2)), box((x, y, sole_m), (0, 0, (sole_m - z) / 2))


def pad_solid(pad: Thing) -> Solid:
    back, sole = _back_and_sole(pad)
    return Solid((back,), float(np.hypot(*pad.size_m[:2])) / 2, sole=sole)


def pad_looks(pad: Thing) -> list[Part]:
    back, sole = (cuboid(piece, pad.size_m[0]) for piece in _back_and_sole(pad))
    pores = mottle(np.random.default_rng(8), (56, 56), 256)
    return [
        Part(back, tinted(pad.colour, 1 + 0.06 * pores), gloss=0.0),
        Part(sole, tinted((0.95, 0.82, 0.25), 1 - 0.35 * np.clip(pores - 0.6, 0, 1)), gloss=0.0),
    ]
