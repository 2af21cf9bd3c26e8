"""Works out, from a demo's first view and its motion, what each waypoint relates to.

A grasp relates to the region between the fingers. A release relates to what the load comes down on:
a region, such as a plate or the inside of a bowl, or a surface.
"""

from dataclasses import dataclass, replace

import numpy as np

from play_core.demos.demo import Demo
from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array, invert, position_of, transform
from play_core.perception.layout import Layout, Region
from play_core.perception.placement import Placement, placement_in_demo
from play_core.perception.scene import Exemplar, Scene
from play_core.perception.surfaces import Surface

# The space between the open fingers, about the point between their tips: half its size along x, y and z.
_PAD_M = 0.015
_FINGER_LENGTH_M = 0.035


@dataclass(frozen=True, eq=False)
class Grasp:
    """`load_m` is what goes along, contents included."""

    exemplars: tuple[Exemplar, ...]
    load_m: Array


@dataclass(frozen=True, eq=False)
class OnRegion:
    exemplars: tuple[Exemplar, ...]


@dataclass(frozen=True, eq=False)
class OnSurface:
    placement: Placement


@dataclass(frozen=True)
class Follows:
    """Relates to something that an earlier waypoint has placed, or to nothing but its own grasp."""

    waypoint: int


Relation = Grasp | OnRegion | OnSurface | Follows


def relate(demo: Demo, scene: Scene, hand_radius_m: float) -> list[Relation]:
    """One relation for each waypoint. Raises AnchorNotFound if depth shows nothing between the fingers."""
    layout, poses = scene.layout, demo.waypoint_poses
    relations: list[Relation] = []
    placed: dict[int, Region] = {}  # Regions that have been moved, as they now stand, by their release.
    lifted = np.zeros(len(layout.cloud), bool)
    for number in range(0, len(poses), 2):
        width_m = demo.trajectory.gripper_width_m[demo.waypoints[number].index]
        untouched = [
            part for part in layout.parts if all(part.core not in moved.parts for moved in placed.values())
        ]
        held = _between_fingers(poses[number], width_m, [*untouched, *placed.values()])
        if release := next((release for release, moved in placed.items() if moved is held), None):
            relations.append(Follows(release))
            del placed[release]
            load_m = held.points_m
        else:
            held = layout.readings(held)[0]
            load = layout.load_of(held)
            lifted |= load
            load_m = layout.cloud.points_m[load]
            relations.append(Grasp(scene.exemplars(held), load_m))
        if number + 1 == len(poses):
            break
        carried = poses[number + 1] @ invert(poses[number])
        landed = replace(held, cloud=replace(held.cloud, points_m=transform(carried, held.points_m)))
        support = _support(layout, landed, placed)
        if isinstance(support, Surface):
            obstacles_m = layout.cloud.points_m[~lifted]
            tcp_m = position_of(poses[number + 1])
            relations.append(
                OnSurface(placement_in_demo(layout, support, landed, tcp_m, obstacles_m, hand_radius_m))
            )
        elif isinstance(support, Region):
            relations.append(OnRegion(scene.exemplars(support)))
        else:
            relations.append(Follows(number if support is None else support))
        placed[number + 1] = landed
    return relations


def _between_fingers(base_from_tcp: Array, width_m: float, regions: list[Region]) -> Region:
    """The region with most points between the closed fingers, or just beside them."""
    half_size_m = np.array([_PAD_M, width_m / 2 + _PAD_M / 2, _FINGER_LENGTH_M])
    counts = [
        int(np.all(np.abs(transform(invert(base_from_tcp), region.points_m)) < half_size_m, axis=1).sum())
        for region in regions
    ]
    if not any(counts):
        raise AnchorNotFound("the demo's depth shows nothing between the fingers")
    return regions[int(np.argmax(counts))]


def _support(layout: Layout, landed: Region, placed: dict[int, Region]) -> Surface | Region | int | None:
    """What a load comes down on; for something that was itself moved, the number of that release."""
    beneath = [release for release, region in placed.items() if region.bears(landed)]
    if beneath:
        return max(beneath, key=lambda release: placed[release].heights_m[1])
    gone = landed.parts.union(*(region.parts for region in placed.values()))
    return layout.support_of(replace(landed, parts=gone))
