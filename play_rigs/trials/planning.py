"""Finds, from the truth, a scripted way to do a task that is within reach and touches nothing else."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, invert, transform
from play_core.motion.chunk import Chunk
from play_core.motion.gate import Gate
from play_core.motion.kinematics import Role
from play_core.motion.scene import Scene as GateScene
from play_core.motion.shapes import Convex
from play_rigs.assets.looks import parts_of, surface_points_m
from play_rigs.scene import Furniture, Thing
from play_rigs.trials.route import Route
from play_rigs.trials.scripts import SCRIPTS
from play_rigs.trials.starts import Start
from play_rigs.trials.tasks import TrialTask

_LEAST_ROOM_M = 0.003
_AMPLE_ROOM_M = 0.02
_ROUNDS, _WAYS_A_ROUND = 4, 6
_THING_POINTS, _FURNITURE_POINTS = 3000, 12000


@cache
def points_of(item: Thing | Furniture, on_door: bool = False) -> Array:
    """Surface points of an item's door, or of all the rest, in its own frame."""
    parts = [part for part in parts_of(item) if part.on_door == on_door]
    return surface_points_m(parts, _THING_POINTS if isinstance(item, Thing) else _FURNITURE_POINTS)


class Planner:
    def __init__(self, gate: Gate) -> None:
        self._gate, kinematics = gate, gate.kinematics
        poses = kinematics.link_poses(kinematics.home_rad, kinematics.max_opening_m)
        self._home = poses[kinematics.tcp_link]
        self._hand: list[Convex] = [
            part.shape.moved(invert(self._home) @ poses[part.link])
            for part in kinematics.parts
            if part.role in (Role.HAND, Role.FINGER)
        ]

    def find_way(self, task: TrialTask, start: Start, rng: np.random.Generator) -> Chunk | None:
        """The roomiest of a few random ways that the gate lets through the true scene, if any."""
        scene, moved = task.scene, task.moving_with(task.grasped)

        def cloud_m(names: Iterable[str]) -> Array:
            clouds_m = [transform(start.poses[name], points_of(scene.things[name])) for name in names]
            return np.vstack([np.empty((0, 3)), *clouds_m])

        load_m = transform(
            start.poses[task.grasped], points_of(scene.things[task.grasped], task.skill == "open")
        )
        bystanders_m = cloud_m(
            name for name in start.poses if name not in (*moved, task.target, *task.pushed)
        )
        if task.target == "table":
            # What it is lifted out of must not be in the way where it is put down.
            former_m = cloud_m(name for name in task.pushed if name not in moved)
        else:
            former_m = np.empty((0, 3))
        obstacles_m = [cloud_m(name for name in start.poses if name not in moved or task.skill == "open")]
        if shelf := scene.furniture.get("shelf"):
            obstacles_m.append(transform(shelf.base_from_body, points_of(shelf)))
        truth = GateScene(np.vstack(obstacles_m), 0.0, False, self._gate.kinematics.max_opening_m)
        bystanders = KDTree(bystanders_m)

        for _ in range(_ROUNDS):
            ways = [SCRIPTS[task.skill](task, start, Route(self._home), rng) for _ in range(_WAYS_A_ROUND)]
            chunks = [way.chunk(load_m) for way in ways]
            rooms_m = [self._room_m(chunk, truth.cloud, bystanders, former_m) for chunk in chunks]
            for room_m, chunk in sorted(zip(rooms_m, chunks, strict=True), key=lambda pair: -pair[0]):
                if room_m >= _LEAST_ROOM_M:
                    with suppress(MotionRefused):
                        self._gate.plan(chunk, self._gate.kinematics.home_rad, truth)
                        return chunk
        return None

    def _room_m(self, chunk: Chunk, obstacles: KDTree, bystanders: KDTree, former_m: Array) -> float:
        """The least gap of the open hand to any obstacle, and of its load to what is no part of the task."""
        carrying = chunk.base_from_tcp[chunk.grasping]
        load = Convex.around(transform(invert(carrying[0]), chunk.loads_m[0]))
        gaps_m = [load.cloud_distances_m(carrying, bystanders, _AMPLE_ROOM_M)]
        if len(former_m):
            gaps_m.append(load.distances_m(transform(invert(carrying[-1]), former_m), _AMPLE_ROOM_M))
        for shape in self._hand:
            if min(gap_m.min() for gap_m in gaps_m) >= _LEAST_ROOM_M:
                gaps_m.append(shape.cloud_distances_m(chunk.base_from_tcp, obstacles, _AMPLE_ROOM_M))
        return float(min(gap_m.min() for gap_m in gaps_m))
