"""Chooses among the ways in which a hand can meet a demo's waypoints.

A symmetric object can be taken from several sides, a parallel gripper is the same turned half-way round,
and a load can be set down on a table facing any way. The least turn from the demo comes first.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from play_core.geometry.poses import Array, angle_between
from play_core.perception.anchors import Anchor

_HALF_TURN = np.diag([-1.0, -1.0, 1.0, 1.0])
# Turned farther than this from where it starts, a wrist nears its stop.
_EASY_TURN_RAD = np.radians(100)
# Enough to break a tie in favour of leaving a load facing as the demo left it.
_OBJECT_TURN_WEIGHT = 0.05
# If a choice is refused, the next should differ: each use makes a grasp, or a release, this much dearer.
_REUSE_COSTS_RAD = (0.9, 0.5)


@dataclass(frozen=True, eq=False)
class Choice:
    """For each waypoint, the motion of its surroundings and the pose for the hand, both (W, 4, 4)."""

    scene_from_demo: Array
    targets: Array


class _Way(NamedTuple):
    """One way to meet one waypoint. `key` is the waypoint, which of its motions, and whether flipped."""

    key: tuple[int, int, bool]
    cost_rad: float
    motion: Array
    target: Array


def choices(
    poses: Array, anchors: Sequence[Anchor], start: Array, tries: int, *, may_flip: bool
) -> Iterator[Choice]:
    """Up to `tries` distinct choices, best first. The waypoint `poses` are grasps and releases in turn."""
    uses: Counter[tuple[int, int, bool]] = Counter()

    def ways(before: list[_Way], flip: bool) -> list[_Way]:
        number = len(before)
        anchor = anchors[number]
        motions = anchor.scene_from_demo if anchor.follows is None else before[anchor.follows].motion[None]
        targets = motions @ poses[number] @ (_HALF_TURN if flip else np.eye(4))
        costs_rad = (
            angle_between(targets, poses[number])
            + 2 * np.maximum(angle_between(targets, start) - _EASY_TURN_RAD, 0)
            + _OBJECT_TURN_WEIGHT * angle_between(motions, np.eye(4))
        )
        keys = [(number, option, flip) for option in range(len(motions))]
        costs_rad += _REUSE_COSTS_RAD[number % 2] * np.array([uses[key] for key in keys])
        return list(map(_Way, keys, costs_rad, motions, targets))

    def with_release(before: list[_Way], flip: bool) -> list[_Way]:
        # The hand cannot flip while it holds something, so a release is flipped when its grasp is.
        if len(before) == len(anchors):
            return before
        return [*before, min(ways(before, flip), key=lambda way: way.cost_rad)]

    offered = set()
    for _ in range(tries):
        chosen: list[_Way] = []
        while len(chosen) < len(anchors):
            moves = [
                with_release([*chosen, grasp], flip)
                for flip in sorted({False, may_flip})
                for grasp in ways(chosen, flip)
            ]
            chosen = min(moves, key=lambda move: sum(way.cost_rad for way in move))
        keys = tuple(way.key for way in chosen)
        uses.update(keys)
        if keys not in offered:
            offered.add(keys)
            yield Choice(np.stack([way.motion for way in chosen]), np.stack([way.target for way in chosen]))
