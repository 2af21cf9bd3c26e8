"""The built-in planner: a search over what the tasks need and give, from the facts that cameras show."""

import heapq
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from play_core.demos.task import Task, Tasks, find_task
from play_core.facts import Fact, Truth, facts_in
from play_core.perception.anchors import Perception
from play_core.sensing import Observation

# In steps. Carrying something that holds something else is allowed, but emptying it first is better.
_LOADED_COST = 2
_MOST_STATES, _MOST_STEPS = 20_000, 20


@dataclass(frozen=True)
class Plan:
    """Tasks to do in turn, the last being the target. With none, `reason` says what is in the way."""

    steps: tuple[str, ...]
    reason: str = ""


class Planner(Protocol):
    def plan(self, target: str, scene: Observation, without: Collection[str] = ()) -> Plan:
        """No step is among the tasks `without`."""
        ...


class FactPlanner:
    def __init__(self, tasks: Tasks, perception: Perception) -> None:
        self._tasks = tasks
        self._perception = perception

    def plan(self, target: str, scene: Observation, without: Collection[str] = ()) -> Plan:
        tasks = {name: task for name, task in self._tasks.items() if name not in without}
        return shortest_plan(tasks, find_task(self._tasks, target), self._perception.read_facts(scene))


def shortest_plan(tasks: Tasks, target: Task, truths: Mapping[Fact, Truth]) -> Plan:
    """Dijkstra's search. A fact that is unknown is not relied on."""
    start = frozenset(fact for fact, truth in truths.items() if truth)
    order = itertools.count()
    queue: list[tuple[int, int, frozenset[Fact], tuple[str, ...]]] = [(0, next(order), start, ())]
    visited: set[frozenset[Fact]] = set()
    while queue and len(visited) < _MOST_STATES:
        cost, _, state, steps = heapq.heappop(queue)
        if steps[-1:] == (target.name,):
            return Plan(steps)
        if state in visited:
            continue
        visited.add(state)
        for task in tasks.values():
            moved = {fact.thing for fact in task.gives if fact not in state}
            if moved and state.issuperset(task.needs):
                price = 1 + _LOADED_COST * any(fact.place in moved for fact in state)
                heapq.heappush(
                    queue, (cost + price, next(order), after_task(state, task), (*steps, task.name))
                )
    return Plan((), _obstacle(target, truths))


def check_plan(tasks: Tasks, target: str, facts: Sequence[Fact], steps: Sequence[str]) -> None:
    """Raise ValueError unless the steps can be done in turn, from those facts, and end with the target."""
    known = set(facts_in(tasks.values()))
    state = frozenset(facts) & known
    if len({fact.thing for fact in state}) < len(state):
        raise ValueError("its facts put one thing in two places")
    if len(steps) > _MOST_STEPS or steps[-1] != target:
        raise ValueError(f"the steps must end with {target}, and be at most {_MOST_STEPS}")
    for step in steps:
        if step not in tasks:
            raise ValueError(f"there is no task called {step:.60}")
        if lacking := [fact for fact in tasks[step].needs if fact not in state]:
            raise ValueError(f"{step} needs {lacking[0]}, which would not hold by then")
        if state.issuperset(tasks[step].gives):
            raise ValueError(f"{step} would be done already")
        state = after_task(state, tasks[step])


def after_task(state: frozenset[Fact], task: Task) -> frozenset[Fact]:
    """A thing is in one place at a time."""
    placed = {fact.thing for fact in task.gives}
    return frozenset(fact for fact in state if fact.thing not in placed).union(task.gives)


def _obstacle(target: Task, truths: Mapping[Fact, Truth]) -> str:
    for fact in target.needs:
        if truths.get(fact) is None:
            return f"it needs {fact}, and the cameras cannot tell whether that holds"
        if not truths[fact]:
            return f"it needs {fact}, and no sequence of tasks brings that about"
    return "it is done already, and no sequence of tasks undoes it"
