"""Whether tasks undo one another, so that play can go on with nobody to tidy up."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from play_core.facts import Fact, Step, names_in

_MOST_STATES = 5000


@dataclass(frozen=True)
class OneWay:
    """After `task`, those in `lost` can never start again. `advice` is one line with the fix."""

    task: str
    lost: tuple[str, ...]
    advice: str


def one_way_tasks(tasks: Mapping[str, Step]) -> list[OneWay]:
    """A thing that a task does not mention is taken to be wherever suits, so that all these are certain."""
    found = []
    for name, task in tasks.items():
        after = dict(task.needs) | dict(task.gives)
        startable = _ever_startable(tasks, after)
        if not (lost := tuple(other for other in tasks if other not in startable)):
            continue
        if not startable:
            harm = "no task can start, so play would stop"
        elif name in lost:
            harm = "it can never start again"
        else:
            harm = f"{', '.join(lost)} can never start again"
        wanted = task if name in lost else tasks[lost[0]]
        found.append(OneWay(name, lost, f"after it, {harm}; {_remedy(after, wanted, tasks.values())}"))
    return found


def _ever_startable(tasks: Mapping[str, Step], start: dict[str, str]) -> set[str]:
    """By the planner's rule: a task starts when its needs hold, and it would move something."""
    startable: set[str] = set()
    states, seen = [start], {frozenset(start.items())}
    for places in states:
        for name, task in tasks.items():
            is_done = all(places.get(thing) == place for thing, place in task.gives)
            if not is_done and all(places.get(thing, place) == place for thing, place in task.needs):
                startable.add(name)
                after = places | dict(task.needs) | dict(task.gives)
                if (key := frozenset(after.items())) not in seen:
                    seen.add(key)
                    states.append(after)
        if len(startable) == len(tasks) or len(states) > _MOST_STATES:
            return set(tasks)
    return startable


def _remedy(places: Mapping[str, str], wanted: Step, tasks: Iterable[Step]) -> str:
    unmet = [fact for fact in wanted.needs if places.get(fact.thing, fact.place) != fact.place]
    if unmet:
        left = Fact(unmet[0].thing, places[unmet[0].thing])
        remedy = f"teach a task that needs {left} and gives {unmet[0]}"
    else:
        left = wanted.gives[0]
        remedy = f"teach a task that needs {left} and puts {left.thing} elsewhere"
    names = set(names_in(tasks))
    for name in (*left, *(unmet[0] if unmet else ())):
        others = {other.lower(): other for other in sorted(names - {name})}
        for alike in difflib.get_close_matches(name.lower(), others, n=1, cutoff=0.8):
            return f"{remedy}, or if {name} and {others[alike]} are one, spell them alike in each task.yaml"
    return remedy
