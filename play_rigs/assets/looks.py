"""What each kind of object looks like, in the same frame as its solid."""

from itertools import pairwise

import numpy as np
import trimesh

from play_core.geometry.poses import Array, transform
from play_rigs.assets import solids, textures
from play_rigs.assets.kinds import KINDS
from play_rigs.assets.meshes import Part, cuboid, join, sheet
from play_rigs.scene import Furniture, Room, Thing

_COVERS = ((0.5, 0.13, 0.12), (0.14, 0.22, 0.38), (0.76, 0.66, 0.42), (0.17, 0.33, 0.25))
_SKIN_POINTS = 3000


def _furniture(furniture: Furniture) -> list[Part]:
    is_table = furniture.kind == "table"
    grain = textures.wood(furniture.colour, *((1024, 12, 1.0) if is_table else (512, 4, 0.4)))
    boards = join(cuboid(board, max(furniture.size_m)) for board in solids.boards_of(furniture))
    books = solids.books_of(furniture)
    return [
        Part(boards, grain, gloss=0.05),
        *(Part(cuboid(book), colour=_COVERS[index % len(_COVERS)]) for index, book in enumerate(books)),
    ]


def _room(room: Room) -> list[Part]:
    """In the frame of the floor's centre."""
    scale_m = np.multiply(room.size_m, (0.5, 0.5, 1))
    floor = sheet(np.array([[(x, y, 0) for x in (-1, 1)] for y in (-1, 1)]) * scale_m)
    corners = [(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)]
    walls = [
        sheet(np.array([[(x, y, z) for x, y in ends] for z in (0, 1)]) * scale_m)
        for ends in pairwise(corners)
    ]
    count = max(1, round(max(room.size_m[:2]) / 0.45))
    return [Part(floor, textures.tiles(room.floor_colour, count)), Part(join(walls), colour=room.wall_colour)]


def parts_of(item: Thing | Furniture | Room) -> list[Part]:
    if isinstance(item, Room):
        return _room(item)
    if isinstance(item, Furniture):
        return _furniture(item)
    _, make_parts = KINDS[item.kind]
    return make_parts(item)


def surface_points_m(parts: list[Part], count: int) -> Array:
    """Points spread evenly over the parts, the same every time."""
    mesh = join(part.mesh for part in parts)
    surface = trimesh.Trimesh(mesh.vertices_m, mesh.faces, process=False)
    return np.asarray(trimesh.sample.sample_surface(surface, count, seed=0)[0])


def skin_m(thing: Thing, base_from_body: Array) -> Array:
    """Points all over a thing at that pose."""
    return transform(base_from_body, surface_points_m(parts_of(thing), _SKIN_POINTS))
