"""The things that a viewer shows, in no viewer's terms."""

from collections.abc import Iterable, Mapping
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from play_core.demos.demo import Demo
from play_core.demos.task import Tasks
from play_core.drawing import draw_matches
from play_core.geometry.poses import Array, position_of
from play_core.motion.settings import Box
from play_core.perception.spreading import area_around
from play_core.sensing import Observation

Colour = tuple[int, int, int]
SOURCE, WARPED, WAYPOINT = (0, 200, 255), (255, 210, 0), (255, 40, 120)

_AREA, _KEEP_OUT = (90, 230, 90), (255, 70, 70)
_CLOUD_ROWS = 160
_AREA_MARGIN_M, _SAME_LEVEL_M = 0.04, 0.08


class Outline(NamedTuple):
    """`segments_m` is (N, 2, 3)."""

    name: str
    colour: Colour
    segments_m: Array


def cloud_of(observation: Observation, reach_m: float) -> tuple[Array, Array]:
    """Points (N, 3) within reach of the base, and their colours."""
    parts = [(np.empty((0, 3), np.float32), np.empty((0, 3), np.uint8))]
    for view in observation.views.values():
        stride = max(1, view.camera.height // _CLOUD_ROWS)
        points_m = view.points_m(stride)
        is_near = np.linalg.norm(points_m, axis=-1) < reach_m
        parts.append((points_m[is_near], view.rgb[::stride, ::stride][is_near]))
    return np.vstack([points_m for points_m, _ in parts]), np.vstack([colours for _, colours in parts])


def matches_of(demo: Demo, scene: Observation, path: Array, waypoints: Array) -> Array:
    """The demo's views above the scene's, each with its path, and lines between their waypoints."""
    shown = demo.waypoint_poses
    # A plan may have visits too, which the demo's gripper does not mark.
    colours = [WAYPOINT] * len(shown) if len(shown) == len(waypoints) else []
    return draw_matches(
        (demo.first(), demo.trajectory.base_from_tcp, shown), (scene, path, waypoints), colours
    )


def workspace_of(tasks: Tasks, keep_out: Iterable[Box]) -> list[Outline]:
    """Where the demos pick up and set down, level by level, and the boxes that the arm must stay out of."""
    demos = (demo for task in tasks.values() for demo in task.demos.values())
    spots_m = np.vstack([np.empty((0, 3)), *(position_of(demo.waypoint_poses) for demo in demos)])
    spots_m = spots_m[np.argsort(spots_m[:, 2])]
    found = []
    for level_m in np.split(spots_m, 1 + np.flatnonzero(np.diff(spots_m[:, 2]) > _SAME_LEVEL_M)):
        if len(level_m):
            ring_m = np.insert(area_around(level_m, _AREA_MARGIN_M), 2, level_m[0, 2], axis=1)
            found.append(Outline("work area", _AREA, np.stack([ring_m, np.roll(ring_m, 1, axis=0)], axis=1)))
    for box in keep_out:
        corners_m = np.array(list(product(*zip(box.lower_m, box.upper_m, strict=True))))
        edges_m = [pair for pair in combinations(corners_m, 2) if (pair[0] != pair[1]).sum() == 1]
        found.append(Outline("keep out", _KEEP_OUT, np.array(edges_m)))
    return found


def tally_of(summary: Mapping[str, Any]) -> str:
    """From `summarise`: the judge's successes of all the attempts, and of each task's."""
    parts = {"All": summary, **summary["tasks"]}
    return "\n".join(f"{name}: {one['judged_successes']} of {one['attempts']}" for name, one in parts.items())
