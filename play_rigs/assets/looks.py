"""What each kind of object looks like, in the same frame as its solid."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import trimesh
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose
from play_rigs.assets import solids, textures
from play_rigs.assets.kinds import KINDS
from play_rigs.assets.meshes import Mesh, Part, cuboid, join, lathe, sheet, vessel
from play_rigs.assets.pieces import WALL_M, box
from play_rigs.assets.solids import solid_of
from play_rigs.scene import Furniture, Room, Thing

_CREAM = (0.93, 0.91, 0.84)
_COVERS = ((0.5, 0.13, 0.12), (0.14, 0.22, 0.38), (0.76, 0.66, 0.42), (0.17, 0.33, 0.25))
_GOLDEN_ANGLE_RAD = np.pi * (3 - np.sqrt(5))


def _bowl(bowl: Thing) -> list[Part]:
    wall_m = solids.bowl_wall_m(bowl)
    smooth_m = PchipInterpolator(np.arange(len(wall_m)), wall_m)([0, 0.5, 1, 1.5, 2, 3])
    texture = textures.glaze(bowl.colour, [(0.478, 0.53), (0.6, 0.612)], _CREAM)
    return [Part(vessel(smooth_m, 36), texture, gloss=0.5)]


def _mug(mug: Thing) -> list[Part]:
    length_m, width_m, height_m = mug.size_m
    thickness_m, turn = 0.005, np.linspace(-np.pi / 2, np.pi / 2, 8)[:, None]
    around = np.linspace(0, 2 * np.pi, 7)
    reach_m = length_m - width_m + WALL_M / 2 - thickness_m + thickness_m * np.cos(around)
    rise_m = 0.27 * height_m + thickness_m * np.cos(around)
    x_m, y_m = (width_m - WALL_M) / 2 + reach_m * np.cos(turn), thickness_m * np.sin(around)
    handle = sheet(np.stack(np.broadcast_arrays(x_m, y_m, rise_m * np.sin(turn)), axis=-1))
    foot_m, rim_m = solids.mug_wall_m(mug)
    cup = vessel(np.linspace(foot_m, rim_m, 4), 20)
    texture = textures.glaze(mug.colour, [(0.36, 0.42), (0.32, 0.335)], (0.35, 0.22, 0.16), size=128)
    pose = make_pose(solid_of(mug).centre_m)
    return [Part(cup.moved(pose), texture, gloss=0.5), Part(handle.moved(pose), colour=mug.colour, gloss=0.5)]


def _leaf(length_m: float, spread_m: float, width_m: float) -> Mesh:
    """A pointed blade of triangular section that rises along z and curls out along x."""
    along = np.array([0.0, 0.4, 0.75, 1.0])[:, None, None]
    spine_m = along * (0, 0, length_m) + (0.25 + 0.75 * along**2) * (spread_m, 0, 0)
    section = np.array([(0.3, 0, 0), (-0.1, 0.5, 0), (-0.1, -0.5, 0), (0.3, 0, 0)])
    return sheet(spine_m + section * width_m * np.array([0.8, 1.0, 0.65, 0.03])[:, None, None])


def _pineapple(pineapple: Thing) -> list[Part]:
    length_m, width_m, _ = pineapple.size_m
    body_m = length_m * solids.PINEAPPLE_BODY
    fruit = lathe(solids.pineapple_profile_m(pineapple, np.sin(np.linspace(-np.pi / 2, np.pi / 2, 13))), 18)
    leaves = []
    for index, inner in enumerate(np.linspace(0, 1, 20)):
        blade_m = (length_m - 0.95 * body_m) * (0.45 + 0.55 * inner)
        leaf = _leaf(blade_m, width_m * (0.45 - 0.37 * inner**2), 0.2 * width_m)
        turn = Rotation.from_euler("z", index * _GOLDEN_ANGLE_RAD)
        leaves.append(leaf.moved(make_pose((0, 0, 0.45 * body_m), turn)))
    lying = make_pose(solid_of(pineapple).centre_m, Rotation.from_euler("y", np.pi / 2))
    return [
        Part(fruit.moved(lying), textures.pineapple_skin(pineapple.colour), gloss=0.15),
        Part(join(leaves).moved(lying), textures.leaf(), gloss=0.15),
    ]


def _can(can: Thing) -> list[Part]:
    scale_m = np.array(can.size_m[1:]) / 2
    side = lathe(np.array([(1, -0.9), (1, 0.82)]) * scale_m, 20)
    foot = lathe(np.array([(0, -1), (0.82, -1), (1, -0.9)]) * scale_m, 20)
    lid = lathe(np.array([(1, 0.82), (0.84, 0.95), (0.84, 1), (0.76, 0.94), (0, 0.94)]) * scale_m, 20)
    tab = cuboid(box((0.7 * scale_m[0], 0.4 * scale_m[0], 0.002), (0.2 * scale_m[0], 0, 0.95 * scale_m[1])))
    return [
        Part(side, textures.label(can.colour, "COLA", 2), gloss=0.6),
        Part(join([foot, lid]), colour=(0.78, 0.79, 0.81), gloss=0.8),
        Part(tab, colour=(0.4, 0.4, 0.42)),
    ]


def _carton(carton: Thing) -> list[Part]:
    half_m = np.array(carton.size_m) / 2
    eaves = 2 * solids.CARTON_BODY - 1
    corners = [(1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
    sides, top = [], []
    for ends in pairwise(corners):
        sides.append(sheet(np.array([[(x, y, z) for x, y in ends] for z in (-1, eaves)]) * half_m))
        gable = [[(x, y, eaves) for x, y in ends], [(0.02 * x, y, 0.88) for x, y in ends]]
        top.append(sheet(np.array(gable) * half_m))
    seam = cuboid(box(half_m * (0.08, 2, 0.14), half_m * (0, 0, 0.93)))
    bottom = sheet(np.array([[(x, y, -1) for x in (1, -1)] for y in (-1, 1)]) * half_m)
    return [
        Part(join(sides), textures.label(carton.colour, "MILK", 1)),
        Part(join([*top, seam, bottom]), colour=(0.94, 0.94, 0.92)),
    ]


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


_THINGS: dict[str, Callable[[Thing], list[Part]]] = {
    "bowl": _bowl,
    "pineapple": _pineapple,
    "mug": _mug,
    "can": _can,
    "carton": _carton,
} | {name: looks for name, (_, looks) in KINDS.items()}


def parts_of(item: Thing | Furniture | Room) -> list[Part]:
    if isinstance(item, Room):
        return _room(item)
    return _furniture(item) if isinstance(item, Furniture) else _THINGS[item.kind](item)


def surface_points_m(parts: list[Part], count: int) -> Array:
    """Points spread evenly over the parts, the same every time."""
    mesh = join(part.mesh for part in parts)
    surface = trimesh.Trimesh(mesh.vertices_m, mesh.faces, process=False)
    return np.asarray(trimesh.sample.sample_surface(surface, count, seed=0)[0])
