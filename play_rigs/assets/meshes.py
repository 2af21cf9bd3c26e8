"""Triangle meshes with texture coordinates, and the few ways in which the looks are built from them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from play_core.geometry.poses import Array, transform
from play_rigs.assets.pieces import WALL_M, Box, revolve
from play_rigs.scene import Colour


@dataclass(frozen=True, eq=False)
class Mesh:
    """Per vertex: position, unit normal and texture coordinate (v up). Faces wind counter-clockwise."""

    vertices_m: Array
    normals: Array
    uv: Array
    faces: Array

    def moved(self, pose: Array) -> "Mesh":
        return replace(
            self, vertices_m=transform(pose, self.vertices_m), normals=self.normals @ pose[:3, :3].T
        )


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh of one material: a texture image, or else a plain colour. `gloss` is from 0 to 1."""

    mesh: Mesh
    texture: Array | None = None
    colour: Colour = (1.0, 1.0, 1.0)
    gloss: float = 0.1
    on_door: bool = False


def join(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes)
    starts = np.cumsum([0, *(len(part.vertices_m) for part in parts[:-1])])
    return Mesh(
        np.concatenate([part.vertices_m for part in parts]),
        np.concatenate([part.normals for part in parts]),
        np.concatenate([part.uv for part in parts]),
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=True)]),
    )


def sheet(points_m: ArrayLike) -> Mesh:
    """A smooth surface through a (rows, columns, 3) grid.

    Seen from its front, columns run to the right and rows upward. The texture spans it once, with v in
    proportion to length.
    """
    grid = np.asarray(points_m, dtype=float)
    rows, columns, _ = grid.shape
    along, across = np.gradient(grid, axis=(0, 1))
    if np.allclose(grid[:, 0], grid[:, -1]):
        across[:, 0] = across[:, -1] = across[:, 0] + across[:, -1]
    normals = np.cross(across, along)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    length_m = np.r_[0, np.linalg.norm(np.diff(grid, axis=0), axis=-1).mean(axis=1).cumsum()]
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), length_m / length_m[-1]), axis=-1)
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    faces = corner + np.array([(0, 1, columns + 1), (0, columns + 1, columns)])
    return Mesh(grid.reshape(-1, 3), normals.reshape(-1, 3), uv.reshape(-1, 2), faces.reshape(-1, 3))


def lathe(profile_m: ArrayLike, sides: int) -> Mesh:
    """A surface turned about z, from (radius, height) points. It faces outward where the profile rises."""
    # A ring of zero radius would have no normals.
    profile = np.maximum(profile_m, (1e-5, -np.inf))
    return sheet(revolve(profile, np.linspace(0, 2 * np.pi, sides + 1)))


def vessel(wall_m: Array, sides: int) -> Mesh:
    """A wall's mid-line thickened: across the foot, up the outside, over the rim and down to the centre."""
    tangent = np.gradient(wall_m, axis=0)
    tangent[0] = (1, 0) if tangent[0, 0] else (1, 1)
    outward_m = tangent[:, ::-1] * (1, -1) / np.abs(tangent).max(axis=1, keepdims=True).clip(1e-9)
    outward_m[1:] /= np.linalg.norm(outward_m[1:], axis=1, keepdims=True)
    outside, inside = wall_m + outward_m * WALL_M / 2, wall_m - outward_m * WALL_M / 2
    outside[-1, 1] = inside[-1, 1] = wall_m[-1, 1] - WALL_M / 4
    return lathe([(0, outside[0, 1]), *outside, wall_m[-1], *inside[::-1], (0, inside[0, 1])], sides)


def tube(spine_m: ArrayLike, radius_m: float, across: ArrayLike, sides: int = 6) -> Mesh:
    """A round strand with open ends, along (N, 3) points that never head in the direction `across`."""
    spine = np.asarray(spine_m, dtype=float)
    tangent = np.gradient(spine, axis=0)
    first = np.cross(tangent, np.asarray(across, dtype=float))
    axes = np.stack([first, np.cross(tangent, first)], axis=1)
    around = np.linspace(0, 2 * np.pi, sides + 1)
    circle_m = radius_m * np.column_stack([np.cos(around), np.sin(around)])
    return sheet(spine[:, None] + circle_m @ (axes / np.linalg.norm(axes, axis=2, keepdims=True)))


def faceted(profile_m: ArrayLike, sides: int) -> Mesh:
    """As `lathe`, but with a sharp edge at each point of the profile."""
    return join(lathe(ends, sides) for ends in pairwise(np.asarray(profile_m, dtype=float)))


def cuboid(box: Box, texture_span_m: float = 1.0) -> Mesh:
    """A box whose texture is laid at one scale, with its rows along each face's longer side."""
    faces = []
    for axis in range(3):
        right, up = np.roll(np.diag(box.size_m), -axis - 1, axis=0)[:2]
        if np.linalg.norm(up) > np.linalg.norm(right):
            right, up = up, -right
        for side in (1, -1):
            centre_m = side * np.diag(box.size_m)[axis] / 2
            face = sheet([[centre_m + (side * u * right + v * up) / 2 for u in (-1, 1)] for v in (-1, 1)])
            extent_m = np.linalg.norm([right, up], axis=1)
            faces.append(replace(face, uv=face.uv * extent_m / texture_span_m))
    return join(faces).moved(box.body_from_box)
