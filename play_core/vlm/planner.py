"""A model as the planner. Its plan is checked step by step against what the tasks need and give."""

import json
from collections.abc import Callable, Collection
from functools import partial

from play_core.demos.task import Tasks, find_task
from play_core.errors import VlmUnavailable
from play_core.facts import Fact
from play_core.play.planner import Plan, Planner, check_plan
from play_core.sensing import Observation
from play_core.store.queries import Prompt
from play_core.vlm.model import Model
from play_core.vlm.replies import Form, one_line

_ASKS = 2

_QUESTION = """A robot arm practises these tasks, and can do nothing else:
{tasks}
A fact [thing, place] says that the thing rests directly on or in the place. A task can start when all \
that it needs holds and not all that it gives does. Afterwards what it gives holds.
A thing is in one place at a time.
Find the shortest sequence of tasks that can start now and ends with the task {target}."""
_FORM = """Answer with one JSON object and nothing else. Its keys are "facts", the list of facts that \
hold in the pictures, with the names used above; "reason", one sentence; and "steps", the list of the \
tasks' names in order, which is empty if there is no such sequence."""


class _Proposal(Form):
    facts: list[list[str]]
    reason: str
    steps: list[str]


class VlmPlanner:
    """Implements `Planner`. It turns to `fallback` if the model is unavailable, or twice gives no sound plan.

    Args:
        attempt: Gives the number of the attempt that is being planned.
        on_unsound: Hears why, when a model whose plans were sound has given none.
    """

    def __init__(
        self,
        tasks: Tasks,
        model: Model,
        fallback: Planner,
        attempt: Callable[[], int],
        on_unsound: Callable[[str], None] = lambda why: None,
    ) -> None:
        self._tasks, self._model, self._fallback = tasks, model, fallback
        self._attempt, self._on_unsound = attempt, on_unsound
        self._was_sound = True

    def plan(self, target: str, scene: Observation, without: Collection[str] = ()) -> Plan:
        # The model's plans have led nowhere in this scene, perhaps because it misreads it.
        if without:
            return self._fallback.plan(target, scene, without)
        find_task(self._tasks, target)
        listed = "\n".join(
            _json({"name": one.name, "instruction": one.instruction, "needs": one.needs, "gives": one.gives})
            for one in self._tasks.values()
        )
        prompt: Prompt = [_QUESTION.format(tasks=listed, target=_json(target))]
        for name, view in scene.views.items():
            prompt += [f"Now, from the camera {name}:", self._model.picture(view.rgb)]
        prompt.append(_FORM)
        for _ in range(_ASKS):
            try:
                answer = self._model.ask(
                    "planner", self._attempt(), prompt, _Proposal, partial(self._check, target)
                )
            except VlmUnavailable:
                return self._fallback.plan(target, scene)
            if answer.content is not None:
                self._was_sound = True
                # That there is no plan cannot be checked, and would call for a person.
                if not answer.content.steps and (other := self._fallback.plan(target, scene)).steps:
                    return other
                return Plan(tuple(answer.content.steps), one_line(answer.content.reason))
            prompt = [*prompt, f"An earlier answer was refused, because {answer.problem}."]
        if self._was_sound:
            self._on_unsound(f"{self._model.settings.model_name} gave no sound plan: {answer.problem}")
        self._was_sound = False
        return self._fallback.plan(target, scene)

    def _check(self, target: str, proposal: _Proposal, text: str) -> None:
        if any(len(fact) != 2 for fact in proposal.facts):
            raise ValueError("a fact is not of the form [thing, place]")
        if proposal.steps:
            check_plan(self._tasks, target, [Fact(*fact) for fact in proposal.facts], proposal.steps)


def _json(content: object) -> str:
    return json.dumps(content, ensure_ascii=False)
