"""Chooses among the ways in which a hand can meet a demo's contacts.

A symmetric object can be taken from several sides, a parallel gripper is the same turned half-way round,
and a load can be set down on a table facing any way. The least turn from the demo comes first,
unless it leaves the hand no room.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from play_core.demos.contacts import Contact
from play_core.geometry.poses import Array, angle_between, bearing_rad, invert
from play_core.perception.anchors import Anchor

HALF_TURN = np.diag([-1.0, -1.0, 1.0, 1.0])
EASY_TWIST_RAD = np.radians(105)
"""Twisted farther than this from where it starts, a wrist may meet its stop."""
_TWIST_WEIGHT = 5.0
# Enough to break a tie in favour of leaving a load facing as the demo left it.
_OBJECT_TURN_WEIGHT = 0.05
# If a choice is refused, the next should differ: each use adds this to a grasp, or to what follows it.
_REUSE_COSTS_RAD = (1.5, 0.8)
_ROOMS_M, _CROWDING_COSTS_RAD = (0.0, 0.01, 0.03), (4.0, 1.5, 0.0)
_SAME = np.array([0.2, 0.2, 0.2, 0.02])

_Key = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """For each contact, the motion of its surroundings and the hand's pose at its start, both (W, 4, 4)."""

    scene_from_demo: Array
    targets: Array


class _Way(NamedTuple):
    """One way to meet one contact.

    Attributes:
        key: The contact and the rounded target, since a flip and a symmetry can come to the same.
        grip: From the pose that the demo's hand would have to this hand's, while it holds the same load.
    """

    key: _Key
    cost_rad: float
    motion: Array
    target: Array
    grip: Array


def choices(
    contacts: Sequence[Contact],
    poses: Array,
    anchors: Sequence[Anchor],
    start: Array,
    tries: int,
    *,
    may_flip: bool,
) -> Iterator[Choice]:
    """Up to `tries` distinct choices, best first. `poses` are the demo's, at the start of each contact."""
    uses: Counter[_Key] = Counter()

    def ways(before: list[_Way], flip: bool) -> list[_Way]:
        number = len(before)
        anchor, grasp, pose = anchors[number], contacts[number].grasp, poses[number]
        motions = anchor.scene_from_demo if anchor.follows is None else before[anchor.follows].motion[None]
        grip = (HALF_TURN if flip else np.eye(4)) if grasp is None else before[grasp].grip
        targets = motions @ pose @ grip
        if anchor.load_from_demo is not None:
            motions = anchor.load_from_demo
        costs_rad = (
            angle_between(targets, pose)
            + _TWIST_WEIGHT * np.maximum(np.abs(twist_rad(targets, start)) - EASY_TWIST_RAD, 0)
            + _OBJECT_TURN_WEIGHT * angle_between(motions, np.eye(4))
        )
        if anchor.room_m is not None:
            costs_rad += np.interp(anchor.room_m, _ROOMS_M, _CROWDING_COSTS_RAD)
        if anchor.costs_rad is not None:
            costs_rad += anchor.costs_rad
        keys = [(number, *np.rint(target[:3] / _SAME).astype(int).ravel().tolist()) for target in targets]
        costs_rad += _REUSE_COSTS_RAD[grasp is not None] * np.array([uses[key] for key in keys])
        return list(map(_Way, keys, costs_rad, motions, targets, invert(motions @ pose) @ targets))

    def to_the_release(before: list[_Way], flip: bool) -> list[_Way]:
        while len(before) < len(contacts) and contacts[len(before)].grasp is not None:
            before = [*before, min(ways(before, flip), key=lambda way: way.cost_rad)]
        return before

    offered: set[tuple[_Key, ...]] = set()
    for _ in range(2 * tries):
        chosen: list[_Way] = []
        while len(chosen) < len(anchors):
            moves = [
                to_the_release([*chosen, way], flip)
                for flip in sorted({False, may_flip})
                for way in ways(chosen, flip)
            ]
            chosen = min(moves, key=lambda move: sum(way.cost_rad for way in move))
        keys = tuple(way.key for way in chosen)
        uses.update(keys)
        if keys not in offered and len(offered) < tries:
            offered.add(keys)
            yield Choice(np.stack([way.motion for way in chosen]), np.stack([way.target for way in chosen]))


def twist_rad(targets: Array, start: Array) -> Array:
    """How far the wrist turns about the vertical, once the base has swung round to face each target."""
    turns = targets[:, :3, :3] @ start[:3, :3].T
    yaws_rad = np.arctan2(turns[:, 1, 0] - turns[:, 0, 1], turns[:, 0, 0] + turns[:, 1, 1])
    return np.asarray((yaws_rad - bearing_rad(targets) + bearing_rad(start) + np.pi) % (2 * np.pi) - np.pi)
