"""What happened to the things in a recorded episode, told by the fingers and by its first and last views."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from play_core.geometry.poses import Array, make_pose, position_of
from play_core.perception.anchors import Thing
from play_core.sensing import Observation
from play_learn.policy.legs import Motion
from play_learn.policy.tracking import Tracker
from play_learn.world_model.tableau import Body, Change, Tableau

_SETTLED_M, _SETTLING_S, _SLOW_M_S = 0.0005, 0.15, 0.05
_DEEPER_M = (0.0, 0.002, 0.005, 0.009)
_UNMOVED_M, _TOUCH_M, _LEAST_SHARE = 0.015, 0.03, 0.05


def settled_widths_m(motion: Motion) -> Array:
    """With the fingers there at once, so that a grasp is decided in the step that asks for it."""
    widths_m = motion.widths_m.copy()
    for first, end in pairwise([*(np.flatnonzero(np.diff(motion.grasping)) + 1), len(widths_m)]):
        is_still = np.abs(np.diff(widths_m[first:end], append=widths_m[end - 1])) < _SETTLED_M
        is_still &= motion.times_s[first:end] > motion.times_s[first] + _SETTLING_S
        last = first + int(is_still.argmax()) if is_still.any() else end - 1
        widths_m[first:last] = widths_m[last]
    return widths_m


def pressed_row(motion: Motion) -> int:
    """Of an episode that stopped on force: where the hand lagged most, for its speed."""
    lags_m = np.linalg.norm(position_of(motion.hands) - position_of(motion.targets), axis=1)
    speeds_m_s = np.linalg.norm(np.gradient(position_of(motion.targets), motion.times_s, axis=0), axis=1)
    scores = lags_m / (speeds_m_s + _SLOW_M_S)
    return int(np.flatnonzero(scores[: scores.argmax() + 1] < scores.max() / 2).max(initial=-1) + 1)


def presses_in(
    whole: Motion, motion: Motion, steps: Sequence[tuple[Tableau, Tableau]]
) -> tuple[int, list[Tableau]]:
    """The row of the thinned `motion` at which an episode stopped on force, and tableaux that would stop it.

    The arm went no further, but a plan would have. So they include some that are deeper in.
    """
    at = pressed_row(whole)
    row = max(int(np.searchsorted(motion.times_s[:-1], whole.times_s[at])), 1)
    way_m = position_of(whole.targets[at]) - position_of(whole.targets[max(at - 2, 0)])
    if (length_m := np.linalg.norm(way_m)) < _SETTLED_M:
        # The hand was at rest, so it was the fingers' doing.
        row = int(np.flatnonzero(np.diff(motion.grasping[: row + 1])).max(initial=row - 1)) + 1
        return row, [steps[row][0]] * len(_DEEPER_M)
    before = steps[row - 1][1]
    hands = [make_pose(way_m * deeper_m / length_m) @ whole.targets[at] for deeper_m in _DEEPER_M]
    return row, [before.told(hand, before.grasping) for hand in hands]


def replay(first: Tableau, motion: Motion, changes: Sequence[Change]) -> Iterator[tuple[Tableau, Tableau]]:
    """For each row, the tableau after both halves of its step."""
    now = first
    for hand, grasping, change in zip(motion.targets, motion.grasping, changes, strict=True):
        told = now.told(hand, bool(grasping))
        yield told, (now := told.changed(change))


def changes_in(
    first: Tableau, motion: Motion, final: Mapping[str, Thing], empty_width_m: float
) -> list[Change]:
    """One for each row. A thing goes with the hand that holds it, and then to where the last view finds it.

    It does that when it is last let go or, if it was never held, while the hand or its load is at it.
    """
    tracker, changes = Tracker(first.start.things, Observation({}), ()), []
    for hand, grasping, width_m in zip(motion.targets, motion.grasping, motion.widths_m, strict=True):
        tracker.feel(hand, holds := bool(grasping and width_m > empty_width_m))
        rides = tracker.keypoints(first.names)[1][:, 1]
        changes.append(replace(first.last, width_m=float(width_m), holds=holds, rides=rides))
    tableaux = [now for _, now in replay(first, motion, changes)]
    shifts_m = np.zeros((len(changes), len(first.names), 3))
    is_lost = np.zeros(shifts_m.shape[:2], bool)
    for row, name in enumerate(first.names):
        if not first.bodies[row] or changes[-1].rides[row]:
            continue
        lacking_m = (
            Body.of(final[name].shape.points_m).top_m - tableaux[-1].tops_m[row]
            if name in final
            else np.zeros(3)
        )
        if len(ridden := np.flatnonzero([one.rides[row] for one in changes])):
            shares = (np.arange(len(changes)) == ridden[-1] + 1).astype(float)
        elif name not in final or np.linalg.norm(lacking_m) > _UNMOVED_M:
            shares = _nudges(tableaux, row, lacking_m)
        else:
            continue
        shifts_m[:, row] = np.outer(shares, lacking_m)
        is_lost[shares.argmax() :, row] = name not in final
    return [replace(one, shifts_m=shifts_m[step], is_lost=is_lost[step]) for step, one in enumerate(changes)]


def _nudges(tableaux: Sequence[Tableau], row: int, way_m: Array) -> Array:
    """Each step's share of a thing's move: by how far the hand went that way while it was in touch."""
    swept_m = np.vstack([tableaux[0].points_m(row)[::20] + share * way_m for share in (0.0, 0.5, 1.0)])
    gaps_m = np.zeros(len(tableaux))
    for step, now in enumerate(tableaux):
        loads_m = [now.points_m(other)[::20] for other in np.flatnonzero(now.last.rides).tolist()]
        moving_m = np.vstack([position_of(now.hand), *loads_m])
        gaps_m[step] = np.linalg.norm(moving_m[:, None] - swept_m, axis=2).min()
    shares = np.array([max(now.step_m[:2] @ way_m[:2], 0.0) for now in tableaux]) * (gaps_m < _TOUCH_M)
    shares[shares < _LEAST_SHARE * shares.sum()] = 0
    if shares.sum() < (way_m[:2] @ way_m[:2]) / 2 + 1e-9:
        shares = (np.arange(len(gaps_m)) == gaps_m.argmin()).astype(float)
    return np.asarray(shares / shares.sum())
