"""Verifies an attempt from the views before and after it, and says what went wrong."""

from dataclasses import dataclass

import numpy as np

from play_core.geometry.poses import Array
from play_core.stock.inventory import Inventory
from play_learn.skills.faults import Cause, Fault
from play_learn.skills.goals import Goal

_TIPPED_SHARE = 0.25
_AT_RELEASE_M, _UNMOVED_M = 0.08, 0.02


@dataclass(frozen=True)
class Diagnosis:
    """`first` is a goal that would clear the way."""

    cause: Cause
    hint: str
    first: Goal | None = None


def diagnose(
    goal: Goal, before: Inventory, after: Inventory, fault: Fault | None, released_m: Array | None
) -> Diagnosis | None:
    """None for a success. A program that ended with a `fault` has failed, whatever came of it.

    `released_m` is where the hand let go of the thing, if it did.
    """
    if fault:
        return Diagnosis(fault.cause, str(fault), _clearing(goal, before, fault.other))
    if not goal.is_in_view(after):
        if released_m is not None and _has_filled(goal, before, after):
            return None
        return Diagnosis(
            "unseen", f"no camera sees the {goal.place if goal.thing in after.items else goal.thing}"
        )
    for name in {goal.thing, goal.place} & before.items.keys():
        if before.items[name].opening_m and not after.items[name].opening_m and not after.borne_by(name):
            return Diagnosis("astray", f"the {name} has tipped over")
    if goal.holds(after):
        return None
    was, now = before.items[goal.thing], after.items[goal.thing]
    where = f"rests on the {now.place}" if now.place else "rests on nothing that has a name"
    if np.linalg.norm(now.footprint.centre_m - was.footprint.centre_m) < _UNMOVED_M:
        return Diagnosis("astray" if released_m is None else "dropped", f"the {now.name} is where it was")
    if released_m is not None:
        gap_m = np.linalg.norm(now.points_m[:, :2] - released_m[:2], axis=1).min()
        if gap_m > _AT_RELEASE_M:
            return Diagnosis("dropped", f"the {now.name} {where}, {gap_m:.2f} m from where the hand let go")
    has_fallen = abs(now.height_m - was.height_m) > _TIPPED_SHARE * was.height_m
    return Diagnosis("astray", f"the {now.name} {'has fallen over, and ' * has_fallen}{where}")


def _has_filled(goal: Goal, before: Inventory, after: Inventory) -> bool:
    """A thing that leans on a container's wall may pass for a part of it, but raises its floor."""
    thing, was, now = before.items[goal.thing], before.items.get(goal.place), after.items.get(goal.place)
    if not (goal.kind(before) == "in" and was and now and now.opening_m):
        return False
    return now.filled_m - was.filled_m > min(thing.footprint.width_m, thing.height_m) / 2


def _clearing(goal: Goal, seen: Inventory, other: str) -> Goal | None:
    if other not in seen.items:
        return None
    if goal.thing in seen.borne_by(other):
        # A demo may know how to get it out.
        out = Goal(goal.thing, "on", seen.surface_under(other))
        return out if out != goal else None
    if seen.items[other].place in seen.surfaces:
        return Goal(other, "away", goal.thing)
    return Goal(other, "on", seen.surface_under(other))
