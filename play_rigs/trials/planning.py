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
from play_rigs.assets.kinds.hanging import WIRE_RADIUS_M, hook_m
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
        thing, carried = task.scene.things[task.grasped], task.moving_with(task.grasped)
        load_m = transform(start.poses[task.grasped], points_of(thing, task.skill == "open"))
        truth = GateScene(_obstacles_m(task, start), 0.0, False, self._gate.kinematics.max_opening_m)
        bystanders = KDTree(_cloud_m(task, start, start.poses.keys() - {task.target, *task.pushed}))
        container_m = _cloud_m(task, start, set(task.pushed) - set(carried))
        tried: set[bytes] = set()
        for _ in range(_ROUNDS):
            routes = [SCRIPTS[task.skill](task, start, Route(self._home), rng) for _ in range(_WAYS_A_ROUND)]
            ways = {way.base_from_tcp.tobytes(): way for way in (route.chunk(load_m) for route in routes)}
            rooms_m = {
                key: self._room_m(way, truth.cloud, bystanders, container_m)
                for key, way in ways.items()
                if key not in tried
            }
            tried.update(ways)
            for key in sorted(rooms_m, key=lambda key: -rooms_m[key]):
                if rooms_m[key] >= _LEAST_ROOM_M:
                    with suppress(MotionRefused):
                        self._gate.plan(ways[key], self._gate.kinematics.home_rad, truth)
                        return ways[key]
        return None

    def _room_m(self, chunk: Chunk, obstacles: KDTree, bystanders: KDTree, container_m: Array) -> float:
        """The least gap of the open hand to any obstacle, and of its load to what is no part of the task.

        Nor may the load be put down against the container that it came out of.
        """
        carrying = chunk.base_from_tcp[chunk.grasping]
        load = Convex.around(transform(invert(carrying[0]), chunk.loads_m[0]))
        gaps_m = [load.cloud_distances_m(carrying, bystanders, _AMPLE_ROOM_M)]
        if len(container_m):
            gaps_m.append(load.distances_m(transform(invert(carrying[-1]), container_m), _AMPLE_ROOM_M))
        for shape in self._hand:
            if min(gap_m.min() for gap_m in gaps_m) >= _LEAST_ROOM_M:
                gaps_m.append(shape.cloud_distances_m(chunk.base_from_tcp, obstacles, _AMPLE_ROOM_M))
        return float(min(gap_m.min() for gap_m in gaps_m))


def _cloud_m(task: TrialTask, start: Start, names: Iterable[str]) -> Array:
    clouds_m = [transform(start.poses[name], points_of(task.scene.things[name])) for name in sorted(names)]
    return np.vstack([np.empty((0, 3)), *clouds_m])


def _obstacles_m(task: TrialTask, start: Start) -> Array:
    """All that stays where it is. The table is in the gate's keep-out volume."""
    carried = [] if task.skill == "open" else task.moving_with(task.grasped)
    points_m = _cloud_m(task, start, start.poses.keys() - carried)
    if task.skill == "hang":
        # The gate fills in a load's hole, and so would take the hook in it for a collision.
        hook = transform(start.poses[task.target], hook_m(task.scene.things[task.target]))
        wire = KDTree(np.linspace(hook[:-1], hook[1:], 20).reshape(-1, 3))
        points_m = points_m[wire.query(points_m)[0] > 2 * WIRE_RADIUS_M]
    if shelf := task.scene.furniture.get("shelf"):
        points_m = np.vstack(
            [points_m, transform(shelf.base_from_body, points_of(shelf)) + start.shelf_shift_m]
        )
    return points_m
