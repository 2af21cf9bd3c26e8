"""Finds where on a surface to set a load down: where the demo did, the nearest free spot, or a new one."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from play_core.errors import AnchorNotFound
from play_core.geometry.points import depth_inside, principal_yaw_rad
from play_core.geometry.poses import Array, make_pose, turn_about
from play_core.perception.anchors import TURNS_RAD, Anchor
from play_core.perception.layout import Layout, Region
from play_core.perception.spreading import Spread
from play_core.perception.surfaces import Surface

_GRID_M = 0.01
_SEARCH_RADIUS_M = 0.3
# Room for the fingers to open, and to close on the load or its neighbour another time.
_MARGIN_M = 0.035
# Lower than this is texture or noise. What is this far above the load, as the parked arm is, is no obstacle.
_OBSTACLE_HEIGHTS_M = (0.01, 0.15)
# The palm is at least this far above the point between the fingertips.
_PALM_M = 0.03
_MOST_LEVEL_CHANGE_M = 0.08
_MOST_COLOUR_CHANGE = 60.0
_LONG_RATIO = 1.3


@dataclass(frozen=True, eq=False)
class Placement:
    """A load as a demo set it down on `surface`.

    `room_m` is how far from the centre of its footprint the surface's edge, the nearest obstacle, and the
    nearest obstacle at the palm's height must be. A demo that made do with less room lowers them.
    `yaw_rad` is the direction of its long axis, if it has one.
    """

    surface: Surface
    centre_m: Array
    radius_m: float
    top_m: float
    palm_m: float
    room_m: Array
    yaw_rad: float | None = None


def placement_in_demo(
    layout: Layout, surface: Surface, landed: Region, tcp_m: Array, obstacles_m: Array, hand_radius_m: float
) -> Placement:
    (centre_m, radius_m), floor_m = landed.circle, float(surface.height_at(landed.circle[0]))
    top_m, palm_m = landed.heights_m[1] - floor_m, tcp_m[2] + _PALM_M - floor_m
    wanted_m = [radius_m, radius_m + _MARGIN_M, np.linalg.norm(tcp_m[:2] - centre_m) + hand_radius_m]
    had_m = _room_m(layout, surface, centre_m[None], obstacles_m, top_m, palm_m)[0]
    yaw_rad = (
        principal_yaw_rad(landed.points_m) if landed.sides_m[0] > _LONG_RATIO * landed.sides_m[1] else None
    )
    room_m = np.minimum(wanted_m, had_m - _GRID_M / 2)
    return Placement(surface, centre_m, radius_m, top_m, palm_m, room_m, yaw_rad)


def placement_near(
    surface: Surface, aim_m: Array, radius_m: float, top_m: float, hand_radius_m: float
) -> Placement:
    """For a load that no demo set down, with room for the hand wherever it has hold of it."""
    room_m = np.array([radius_m, radius_m + _MARGIN_M, radius_m + hand_radius_m])
    return Placement(surface, aim_m, radius_m, top_m, max(top_m, _PALM_M), room_m)


def place(placement: Placement, layout: Layout, obstacles_m: Array, spread: Spread | None = None) -> Anchor:
    """The motions that take the demo's release to a free spot, the load turned any way."""
    surface = find_surface(placement.surface, layout)
    steps_m = np.arange(-_SEARCH_RADIUS_M, _SEARCH_RADIUS_M + _GRID_M / 2, _GRID_M)
    shifts_m = np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 2)
    # A surface that has moved may lie wholly outside the search.
    if not surface.covers(placement.centre_m):
        shifts_m += surface.outline_m.mean(axis=0) - placement.centre_m
    spots_m = placement.centre_m + shifts_m
    room_m = _room_m(layout, surface, spots_m, obstacles_m, placement.top_m, placement.palm_m)
    # Whatever the demo got away with, the load must not come down on something.
    needed_m = np.maximum(placement.room_m, [0.0, placement.radius_m / 2, 0.0])
    free = np.all(room_m >= needed_m, axis=1)
    if not free.any():
        raise AnchorNotFound("that part of the surface has no room for the load and the hand")
    # A spot of play's own choosing gets all the room that a load could want, whatever the demo made do with.
    roomy = free & (room_m[:, 1] >= placement.radius_m + _MARGIN_M)
    if spread and (chosen := spread.choose(spots_m[roomy])) is not None:
        shift_m = shifts_m[roomy][chosen]
    else:
        shift_m = shifts_m[free][np.linalg.norm(shifts_m[free], axis=1).argmin()]
    rise_m = surface.height_at(placement.centre_m + shift_m) - placement.surface.height_at(placement.centre_m)
    costs_rad = None
    if spread and placement.yaw_rad is not None:
        costs_rad = spread.yaw_costs_rad(placement.centre_m + shift_m, placement.yaw_rad + TURNS_RAD)
    turns = turn_about(np.append(placement.centre_m, 0.0), TURNS_RAD)
    return Anchor(make_pose([*shift_m, rise_m]) @ turns, costs_rad=costs_rad)


def find_surface(wanted: Surface, layout: Layout) -> Surface:
    """As `matching_surface`, but raises AnchorNotFound for none."""
    if (surface := matching_surface(wanted, layout)) is None:
        raise AnchorNotFound(f"no surface like the demo's, {wanted.level_m:.2f} m above the base")
    return surface


def matching_surface(wanted: Surface, layout: Layout) -> Surface | None:
    """The scene's surface that is most like a demo's in height, colour and position."""

    def mismatch(surface: Surface) -> float:
        level = abs(surface.level_m - wanted.level_m) / _MOST_LEVEL_CHANGE_M
        colour = np.linalg.norm(surface.lab - wanted.lab) / _MOST_COLOUR_CHANGE
        elsewhere = not surface.covers(wanted.outline_m.mean(axis=0))
        return float(level + colour + elsewhere / 2)

    near = [
        surface for surface in layout.surfaces if abs(surface.level_m - wanted.level_m) < _MOST_LEVEL_CHANGE_M
    ]
    return min(near, key=mismatch, default=None)


def _room_m(
    layout: Layout, surface: Surface, spots_m: Array, obstacles_m: Array, top_m: float, palm_m: float
) -> Array:
    """From each spot (N, 2), the three distances of `Placement.room_m`."""
    heights_m = obstacles_m[:, 2] - surface.height_at(obstacles_m)
    in_reach = heights_m < max(top_m, palm_m) + _OBSTACLE_HEIGHTS_M[1]
    distances_m = [depth_inside(surface.outline_m, spots_m)]
    for lowest_m in (_OBSTACLE_HEIGHTS_M[0], palm_m):
        tree = cKDTree(obstacles_m[in_reach & (heights_m > lowest_m), :2])
        distance_m = tree.query(spots_m, distance_upper_bound=_SEARCH_RADIUS_M)[0]
        for other in layout.surfaces:
            if lowest_m < other.level_m - surface.level_m < max(top_m, palm_m) + _OBSTACLE_HEIGHTS_M[1]:
                distance_m = np.minimum(distance_m, -depth_inside(other.outline_m, spots_m))
        distances_m.append(distance_m)
    return np.stack(distances_m, axis=1)
