"""Cuts an episode into legs, each of which ends with a gripper change or with the task."""

from dataclasses import dataclass, replace

import numpy as np

from play_core.geometry.poses import Array, position_of
from play_learn.policy.actions import LONGEST_M, SHARES, along_m, steps_of

_AT_HOME_M = 0.02
_ON_THE_WAY_M = 0.01
_SHORTEST_M = 0.03
_STILL_M = 0.003


@dataclass(frozen=True, eq=False)
class Motion:
    """An episode's rows.

    Attributes:
        hands: `base_from_tcp`, as measured.
        targets: The poses that were commanded for the same moments.
        grasping: The gripper's command. It changes at the row at which the hand has arrived.
    """

    times_s: Array
    hands: Array
    widths_m: Array
    targets: Array
    grasping: Array


@dataclass(frozen=True)
class Leg:
    """From row `first` to row `last`.

    Attributes:
        holds: Whether the grasp that it leads to, or is made with, kept hold of something throughout.
        is_last_try: Whether the hand did not begin again from home afterwards.
    """

    first: int
    last: int
    grasping: bool
    toggles: bool
    finishes: bool
    holds: bool
    is_last_try: bool


def legs_of(motion: Motion, empty_width_m: float) -> list[Leg]:
    """Without the ways home, which parking sees to."""
    away_m = np.linalg.norm(position_of(motion.hands) - position_of(motion.hands[0]), axis=1)
    changes = (np.flatnonzero(np.diff(motion.grasping)) + 1).tolist()
    end = len(away_m) - 1
    # A try that went wrong ends with the arm parked, and another begins there.
    at_home = np.flatnonzero(away_m[: changes[-1] if changes else 0] < _AT_HOME_M)
    last_try = int(at_home[-1]) if len(at_home) and changes and at_home[-1] > changes[0] else 0
    legs = []
    for begin, stop in zip([0, *changes], [*changes, end], strict=True):
        grasping, toggles = bool(motion.grasping[begin]), stop in changes and stop != begin
        first = last_try if begin < last_try < stop else begin
        last = first + _turning_back(away_m[first:]) if not toggles and away_m[-1] < _AT_HOME_M else stop
        held_until = next((row for row in changes if row > (first if grasping else last)), end)
        holds = bool(motion.widths_m[first if grasping else last : held_until + 1].min() > empty_width_m)
        if toggles or along_m(steps_of(motion.targets[first : last + 1]))[-1] > _SHORTEST_M:
            legs.append(Leg(first, last, grasping, toggles, False, holds, first >= last_try))
    return [*legs[:-1], replace(legs[-1], finishes=True)] if legs else []


def _turning_back(away_m: Array) -> int:
    """The row from which the hand only comes nearer home."""
    farthest_m = np.maximum.accumulate(away_m[::-1])[::-1]
    start = int(np.flatnonzero(away_m < farthest_m - _ON_THE_WAY_M).max(initial=0))
    return start + int(away_m[start:].argmax())


def moments_of(motion: Motion, leg: Leg) -> tuple[Array, Array, Array, Array]:
    """Its rows, but one of each pause; and for each the knots' offsets, the length left and that gone."""
    steps = steps_of(motion.targets[leg.first : leg.last + 1])
    gone_m = along_m(steps)
    # The last of a pause, by when the fingers have settled.
    kept = np.flatnonzero(np.diff(gone_m // _STILL_M, append=np.inf) > 0)
    left_m = gone_m[-1] - gone_m[kept]
    knots_m = gone_m[kept, None] + np.minimum(left_m, LONGEST_M)[:, None] * SHARES
    knots = np.stack([np.interp(knots_m, gone_m, column) for column in steps.T], axis=-1)
    hands = np.hstack([position_of(motion.hands[leg.first + kept]), steps[kept, 3:]])
    return leg.first + kept, knots - hands[:, None], left_m, gone_m[kept]
