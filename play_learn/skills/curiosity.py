"""Chooses what to practise: what is new, and what goes well about half of the time."""

from collections.abc import Sequence

import numpy as np

from play_core.stock.inventory import Inventory
from play_learn.skills.faults import OF_TAKING
from play_learn.skills.goals import THING_SCALES_M, Goal, likeness
from play_learn.skills.library import Tried

_SHARPNESS, _PATIENCE = 3.0, 3.0
_DEFEATS = (*OF_TAKING, "blocked", "unreachable")


def interest(goal: Goal, seen: Inventory, practice: Sequence[Tried]) -> float:
    """4c(1 - c) / √(1 + n), after n attempts at goals like it, whatever their things were called.

    It is less by as much as things like this one have defeated the hand, in goals of any kind.
    """
    kind, now = goal.kind(seen), goal.situation(seen)
    alike = [one for one in practice if one.kind == kind]
    weights = likeness(now, [one.situation for one in alike])
    successes = weights @ np.array([one.cause is None for one in alike], float)
    competence = (successes + 0.25) / (weights.sum() + 0.5)
    handled = likeness(now, [one.situation for one in practice], THING_SCALES_M)
    defeats = handled @ np.array([one.cause in _DEFEATS for one in practice], float)
    ease = 1 - defeats / (handled.sum() + _PATIENCE)
    return float(ease * 4 * competence * (1 - competence) / np.sqrt(1 + weights.sum()))


def propose(
    goals: Sequence[Goal], seen: Inventory, practice: Sequence[Tried], rng: np.random.Generator
) -> Goal:
    """Each kind of goal is as likely as its best, so that none wins by having more ways to be filled in."""
    weights = np.array([interest(goal, seen, practice) for goal in goals]) ** _SHARPNESS
    kinds = np.array([goal.kind(seen) for goal in goals])
    for kind in set(kinds):
        own = kinds == kind
        weights[own] *= weights[own].max() / weights[own].sum()
    return goals[rng.choice(len(goals), p=weights / weights.sum())]
