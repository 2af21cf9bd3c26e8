"""Inventories of plain solids, with no camera."""

import numpy as np

from play_core.perception.surfaces import Surface
from play_core.stock.inventory import Inventory, Item
from play_learn.skills.library import Tried

AREA_M = np.array([(0.1, -0.5), (0.8, -0.5), (0.8, 0.6), (0.1, 0.6)], np.float32)
START = np.array([[1, 0, 0, 0.3], [0, -1, 0, 0], [0, 0, -1, 0.48], [0, 0, 0, 1.0]])
_STEP_M = 0.004


def _surface(low_y_m, high_y_m, level_m):
    corners_m = np.array([(0.2, low_y_m), (0.7, low_y_m), (0.7, high_y_m), (0.2, high_y_m)], np.float32)
    return Surface(np.array([0, 0, level_m]), corners_m, 0.004, np.zeros(3))


def _solid(name, is_inside, at_m, height_m, place, foot_m, is_open, yaw_rad=0.0):
    """The top and the sides of a prism; or its floor and its sides."""
    grid_m = np.mgrid[-0.15:0.15:_STEP_M, -0.15:0.15:_STEP_M].reshape(2, -1).T
    face_m, wall_m = grid_m[is_inside(grid_m, 0)], grid_m[is_inside(grid_m, 0) & ~is_inside(grid_m, _STEP_M)]
    layers = [(face_m, 0.005 if is_open else height_m)]
    layers += [(wall_m, z_m) for z_m in np.linspace(0.005, height_m, int(height_m / _STEP_M))]
    turn = np.array([[np.cos(yaw_rad), np.sin(yaw_rad)], [-np.sin(yaw_rad), np.cos(yaw_rad)]])
    points_m = np.vstack(
        [np.column_stack([one @ turn + at_m, np.full(len(one), foot_m + z_m)]) for one, z_m in layers]
    )
    return Item(name, points_m, points_m, place, foot_m)


def box(name, at_m, size_m=(0.08, 0.04, 0.04), place="table", foot_m=0.0, yaw_rad=0.0):
    def is_inside(spots_m, inset_m):
        return (np.abs(spots_m) < np.divide(size_m[:2], 2) - inset_m).all(axis=1)

    return _solid(name, is_inside, at_m, size_m[2], place, foot_m, False, yaw_rad)


def pot(name, at_m, radius_m=0.09, height_m=0.05, place="table"):
    def is_inside(spots_m, inset_m):
        return np.linalg.norm(spots_m, axis=1) < radius_m - inset_m

    return _solid(name, is_inside, at_m, height_m, place, 0.0, True)


def merged(whole, part):
    """As when the cameras take the two for one thing."""
    points_m = np.vstack([whole.points_m, part.points_m])
    return Item(whole.name, points_m, points_m, whole.place, whole.foot_m)


def inventory(*items):
    surfaces = {"table": _surface(-0.4, 0.25, 0.0), "shelf": _surface(0.3, 0.55, 0.18)}
    return Inventory(
        {one.name: one for one in items}, surfaces, np.vstack([one.points_m for one in items]), AREA_M
    )


def tried(goal, seen, cause=None, skill="any", choices=()):
    return Tried(
        kind=goal.kind(seen), situation=goal.situation(seen), skill=skill, choices=dict(choices), cause=cause
    )
