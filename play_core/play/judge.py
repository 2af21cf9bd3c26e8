"""The built-in judge: compares what a task gives with the facts that cameras show before and after."""

from typing import Protocol

from play_core.demos.task import Tasks, find_task
from play_core.perception.anchors import Perception
from play_core.play.attempt import Result, Verdict
from play_core.sensing import Observation


class Judge(Protocol):
    def judge(self, task: str, before: Observation, after: Observation) -> Verdict: ...


class FactJudge:
    def __init__(self, tasks: Tasks, perception: Perception) -> None:
        self._tasks = tasks
        self._perception = perception

    def judge(self, task: str, before: Observation, after: Observation) -> Verdict:
        gives = find_task(self._tasks, task).gives
        were, are = self._perception.read_facts(before), self._perception.read_facts(after)
        if failed := [fact for fact in gives if are.get(fact) is False]:
            found = [
                f"; {fact} does" for fact, truth in are.items() if truth and fact.thing == failed[0].thing
            ]
            return Verdict(Result.FAILURE, f"{failed[0]} does not hold{''.join(found)}")
        if unseen := [fact for fact in gives if are.get(fact) is None]:
            return Verdict(Result.UNKNOWN, f"the cameras cannot tell whether {unseen[0]} holds")
        listed = ", ".join(map(str, gives))
        if all(were.get(fact) for fact in gives):
            return Verdict(Result.FAILURE, f"{listed} held already")
        return Verdict(Result.SUCCESS, f"{listed} holds now")
