"""Carries a contact over, in proportion, to a thing of another shape and size."""

from dataclasses import dataclass

import numpy as np

from play_core.errors import AnchorNotFound
from play_core.geometry.points import (
    mean_by_label,
    outline,
    principal_yaw_rad,
    room_within,
    voxel_labels,
)
from play_core.geometry.poses import Array, invert, make_pose, position_of, transform, turn_about
from play_core.perception.anchors import TURNS_RAD
from play_core.perception.layout import Region

_ROUND_RATIO = 1.2
_NARROWER = 0.8
_CELL_M = 0.005
_LEAST_HOLLOW = 0.45
# A parallel gripper: how far its fingertips stay above a surface, how deep it reaches, and its pads' width.
_LOWEST_M, _DEEPEST_M, _PAD_M = 0.012, 0.03, 0.008


@dataclass(frozen=True, eq=False)
class Build:
    """What a contact depends on in a thing of any shape.

    Attributes:
        foot_m: The point under its middle: that of its hollow if it has one, or else of its bulk.
        floor_m: The height at which it bears a load.
    """

    region: Region
    foot_m: Array
    size_m: Array
    yaw_rad: float
    is_hollow: bool
    floor_m: float


def build_of(region: Region, size_m: Array) -> Build:
    points_m, top_m = region.points_m, region.heights_m[1]
    foot_m = top_m - size_m[2]
    labels = voxel_labels(points_m * (1, 1, 0), _CELL_M)
    cells_m, heights_m = mean_by_label(labels, points_m[:, :2]), np.full(labels.max() + 1, foot_m)
    np.maximum.at(heights_m, labels, points_m[:, 2])

    walls_m = cells_m[heights_m >= top_m - 0.3 * size_m[2]]
    spots_m, room_m = room_within(outline(points_m), walls_m, _CELL_M / 2)
    is_hollow = bool(len(room_m)) and room_m.max() > _LEAST_HOLLOW * size_m[1] / 2 + _CELL_M
    if is_hollow:
        middle_m = spots_m[room_m > room_m.max() - _CELL_M / 2].mean(axis=0)
    else:
        middle_m = np.average(cells_m, axis=0, weights=(heights_m - foot_m).clip(min=1e-4))
    near = np.linalg.norm(cells_m - middle_m, axis=1) < size_m[1] / 5
    floor_m = float(np.median(heights_m[near])) if near.any() else foot_m
    return Build(region, np.append(middle_m, foot_m), size_m, principal_yaw_rad(cells_m), is_hollow, floor_m)


def grasps_of(shown: Build, found: Build, grasp: Array, opening_m: float) -> tuple[Array, Array]:
    """The motions (K, 4, 4) of the hand and of the load, for each way in which the fingers fit round it."""
    hands, loads = [], []
    for load, spot_m in _ways(shown, found, position_of(grasp)):
        shown_m = position_of(grasp)[2] - shown.foot_m[2]
        top_m = found.foot_m[2] + found.size_m[2]
        # A rim is taken as far below its edge as in the demo, and a body as far up in proportion.
        depth_m = shown.size_m[2] - shown_m
        spot_m[2] = top_m - (depth_m if shown.is_hollow else min(top_m - spot_m[2], max(depth_m, _DEEPEST_M)))
        spot_m[2] = max(spot_m[2], found.foot_m[2] + min(_LOWEST_M, shown_m))
        hand = load @ grasp
        hand[:3, 3] = spot_m
        local_m = transform(invert(hand), found.region.points_m)
        reach_m = opening_m / 2 if shown.is_hollow else opening_m
        between_m = local_m[(np.abs(local_m[:, 0]) < _PAD_M) & (np.abs(local_m[:, 1]) < reach_m)]
        between_m = between_m[between_m[:, 2] < _PAD_M, 1]
        if len(between_m) and np.ptp(edges_m := np.quantile(between_m, [0.02, 0.98])) < opening_m:
            hands.append(hand @ make_pose([0.0, edges_m.mean(), 0.0]) @ invert(grasp))
            loads.append(load)
    if not hands:
        raise AnchorNotFound("what could stand in for it is too wide for the fingers")
    return np.stack(hands), np.stack(loads)


def places_of(shown: Build, found: Build, spot_m: Array) -> Array:
    """The motions (K, 4, 4) that take a spot in or on one thing to the like spot of the other."""
    motions = []
    for motion, moved_m in _ways(shown, found, spot_m):
        if found.is_hollow and found.size_m[1] < _NARROWER * shown.size_m[1]:
            # A narrower container has no room to spare for the demo's aim.
            moved_m[:2] = found.foot_m[:2]
        moved_m[2] = spot_m[2] + found.floor_m - shown.floor_m
        motions.append(make_pose(moved_m - transform(motion, spot_m)) @ motion)
    return np.stack(motions)


def _ways(shown: Build, found: Build, spot_m: Array) -> list[tuple[Array, Array]]:
    """Each motion that stands one on the other's foot, long axes together, and where it scales a spot to."""
    is_round = any(one.size_m[0] < _ROUND_RATIO * one.size_m[1] for one in (shown, found))
    turns_rad = TURNS_RAD if is_round else np.array([0, np.pi])
    own = make_pose(shown.foot_m) @ turn_about(np.zeros(3), shown.yaw_rad)
    scaled_m = transform(invert(own), spot_m) * found.size_m / shown.size_m.clip(min=1e-3)
    frames = make_pose(found.foot_m) @ turn_about(np.zeros(3), found.yaw_rad + turns_rad)
    return [(frame @ invert(own), transform(frame, scaled_m)) for frame in frames]
