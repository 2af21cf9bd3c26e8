"""Tether's policy: find each demo's waypoints in the scene, and warp the demo that has to move least."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.demos.demo import Demo
from play_core.demos.task import Tasks, find_demo
from play_core.demos.trajectory import Trajectory
from play_core.demos.waypoints import commanded_widths
from play_core.geometry.poses import Array, invert, position_of, rotation_of, transform
from play_core.motion.chunk import Chunk
from play_core.perception.anchors import Anchor, Perception
from play_core.perception.settings import Recipe
from play_core.policy import Option, Proposal
from play_core.sensing import Observation
from play_core.warping.choices import Choice, choices
from play_core.warping.warp import Knot, WarpedPath, warp

_CHOICES_PER_DEMO = 6
# A demo that ends this near its start has gone back to wait, and its end does not move with any object.
_RETURNED_M = 0.1


@dataclass(frozen=True, eq=False)
class Warped:
    """One demo, warped in one way."""

    demo: Demo
    anchors: tuple[Anchor, ...]
    choice: Choice
    path: WarpedPath

    @property
    def displacement_m(self) -> float:
        return float(
            np.linalg.norm(position_of(self.choice.targets - self.demo.waypoint_poses), axis=1).sum()
        )

    @property
    def confidence(self) -> float:
        return min(anchor.confidence for anchor in self.anchors)

    def trajectory(self) -> Trajectory:
        """The plan in the form of a demo."""
        widths_m = commanded_widths(self.demo.trajectory, self.demo.waypoints)
        widths_m = np.interp(self.path.rows, np.arange(len(widths_m)), widths_m)
        return Trajectory(self.path.times_s, self.path.base_from_tcp, widths_m)

    def option(self) -> Option:
        passed = np.searchsorted(
            [waypoint.index for waypoint in self.demo.waypoints], self.path.rows, side="right"
        )
        chunk = Chunk(self.path.times_s, self.path.base_from_tcp, passed % 2 == 1, self._loads_m())
        return Option(self.demo.name, chunk, self.choice.targets, self.confidence)

    def _loads_m(self) -> tuple[Array, ...]:
        loads_m: list[Array] = []
        for anchor in self.anchors[::2]:
            if anchor.follows is None:
                loads_m.append(anchor.load_m)
            else:
                grasp, release = self.choice.targets[anchor.follows - 1 : anchor.follows + 1]
                loads_m.append(transform(release @ invert(grasp), loads_m[anchor.follows // 2]))
        return tuple(loads_m) if all(len(load_m) for load_m in loads_m) else ()


class WarpPolicy:
    """Implements `Policy` with one chunk for the whole task."""

    def __init__(self, tasks: Tasks, perception: Perception, recipe: Recipe) -> None:
        self._tasks = tasks
        self._perception = perception
        self._paper = recipe == "paper"

    def propose(self, task: str, demos: Sequence[str], scene: Observation, start: Array) -> Proposal:
        warped, rejections = self.warp_demos(task, demos, scene, start)
        return Proposal([one.option() for one in warped], rejections)

    def warp_demos(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array | None = None
    ) -> tuple[list[Warped], Mapping[str, str]]:
        """Every way to warp each demo, the least displaced demo's first; and why the others have none.

        Without `start`, each plan begins at its demo's first pose.
        """
        by_demo, rejections = [], {}
        for match in self._perception.locate(task, demos, scene):
            if not match.anchors:
                rejections[match.demo] = match.rejection
            elif not all(np.isfinite(anchor.scene_from_demo).all() for anchor in match.anchors):
                rejections[match.demo] = "a waypoint's position is not a finite number"
            else:
                by_demo.append(self._ways(find_demo(self._tasks, task, match.demo), match.anchors, start))
        by_demo.sort(key=lambda ways: ways[0].displacement_m)
        return [way for ways in by_demo for way in ways], rejections

    def _ways(self, demo: Demo, anchors: tuple[Anchor, ...], start: Array | None) -> list[Warped]:
        poses = demo.trajectory.base_from_tcp
        first = Knot(0, poses[0] if start is None else start, Rotation.identity())
        has_returned = np.linalg.norm(position_of(poses[-1] - poses[0])) < _RETURNED_M
        has_room = demo.waypoints[-1].index < len(poses) - 1
        last = (
            [Knot(len(poses) - 1, poses[-1], Rotation.identity())]
            if has_returned and has_room and not self._paper
            else []
        )
        ways = []
        for choice in choices(
            demo.waypoint_poses, anchors, first.target, _CHOICES_PER_DEMO, may_flip=not self._paper
        ):
            knots = [
                Knot(waypoint.index, target, rotation_of(motion))
                for waypoint, target, motion in zip(
                    demo.waypoints, choice.targets, choice.scene_from_demo, strict=True
                )
            ]
            path = warp(demo.trajectory, [first, *knots, *last], by_projection=self._paper)
            ways.append(Warped(demo, anchors, choice, path))
        return ways
