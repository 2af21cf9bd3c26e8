"""How far apart things stand, seen from above."""

from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np
from scipy.spatial import ConvexHull

from play_core.geometry.poses import Array, transform
from play_core.motion.shapes import box_corners
from play_rigs.assets.pieces import Box, Hull
from play_rigs.assets.solids import solid_of
from play_rigs.scene import Scene, Thing

_ANGLES_RAD = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_DIRECTIONS = np.array([np.cos(_ANGLES_RAD), np.sin(_ANGLES_RAD)])
_ROBOT_BASE_M = 0.12 * _DIRECTIONS.T


def _corners_m(piece: Box | Hull) -> Array:
    if isinstance(piece, Hull):
        return piece.points_m
    return transform(piece.body_from_box, box_corners(-piece.size_m / 2, piece.size_m / 2))


@cache
def _outline_m(thing: Thing) -> Array:
    solid = solid_of(thing)
    pieces = (*solid.pieces, *(solid.door.pieces if solid.door else ()))
    points_m = np.vstack([_corners_m(piece) for piece in pieces])
    return np.asarray(points_m[ConvexHull(points_m[:, :2]).vertices])


def gap_m(scene: Scene, name: str, pose: Array, poses: Mapping[str, Array], but: Iterable[str] = ()) -> float:
    """From a thing at that pose to the nearest of the others, the robot's base, and higher furniture."""
    ignored = {name, *but}
    outlines_m = [
        transform(at, _outline_m(scene.things[other])) for other, at in poses.items() if other not in ignored
    ]
    for furniture in scene.furniture.values():
        if furniture.top_m[2] > pose[2, 3]:
            half_m = np.divide(furniture.size_m, 2)
            outlines_m.append(transform(furniture.base_from_body, box_corners(-half_m, half_m)))
    extents_m = (transform(pose, _outline_m(scene.things[name]))[:, :2] @ _DIRECTIONS).max(axis=0)
    return min(
        float(((outline_m[:, :2] @ _DIRECTIONS).min(axis=0) - extents_m).max())
        for outline_m in (*outlines_m, _ROBOT_BASE_M)
    )
