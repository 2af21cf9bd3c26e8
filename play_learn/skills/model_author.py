"""A language model as the author, through the clients of the `vlm` settings."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from play_core.demos.task import Tasks
from play_core.errors import BadInput, VlmUnavailable
from play_core.sensing import Observation
from play_core.stock.inventory import Inventory, Stock
from play_core.store.queries import Prompt
from play_core.vlm.model import Answer, Model
from play_core.vlm.replies import Filled, Form, one_line
from play_learn.skills import api
from play_learn.skills.author import Author, Failure
from play_learn.skills.diagnosis import Diagnosis
from play_learn.skills.goals import Goal
from play_learn.skills.library import Draft, Library
from play_learn.skills.listing import annotated

_SHOWN, _IMAGINED = 4, 12
_ONLY = "Answer with one JSON object and nothing else."
_GOALS = """Its key "goals" is a list of objects with the keys "thing", "relation" and "place". The \
relation is "on", which also means in, or "beside". Use only the names above. Its key "reason" is one \
sentence."""
_UNDERSTAND = f"""A person has asked a robot arm: {{}}
List the goals that would do it, in order; none if it cannot be done with these things. {_ONLY} {_GOALS}"""
_IMAGINE = f"""A robot arm is playing, to learn. Suggest up to {_IMAGINED} varied goals that do not hold \
yet, that it could reach by moving one thing, and that would break nothing. {_ONLY} {_GOALS}"""
_WRITE = """Write a Python program for a robot arm with a parallel gripper. The goal: {goal}.
It has these functions, and a failed call ends the program:
{api}

The tasks that `demo` knows: {demos}
It may call these earlier skills:
{skills}

A program holds only functions, each with a one-line docstring, and imports nothing. The last one is called \
with {arguments}. Work sizes out from `perceive`, so that it also serves other things. {only} Its key \
"code" is the program. Its key "takes" names the function, if you wrote one, that only takes hold of the \
thing that is its one parameter; otherwise it is empty."""
_DIAGNOSE = """A robot arm ran this program, for the goal: {goal}.
{program}
It failed: {hint}. {only} Its key "hint" says in a sentence or two what went wrong, and what to change."""


class _Goal(Form):
    thing: str
    relation: Literal["on", "beside"]
    place: str


class _Goals(Form):
    reason: str
    goals: list[_Goal]


class _Program(Form):
    code: str
    takes: str


class _Hint(Form):
    hint: str


class ModelAuthor:
    """Implements `Author`. `fallback` stands in while the model is unavailable, under its own name."""

    def __init__(self, tasks: Tasks, model: Model, fallback: Author, attempt: Callable[[], int]) -> None:
        self._tasks, self._model, self._fallback, self._attempt = tasks, model, fallback, attempt

    def understand(self, instruction: str, scene: Observation, stock: Stock) -> list[Goal]:
        seen, question = stock.take(scene), _UNDERSTAND.format(_json(instruction))
        answer = self._ask("understand", [_in_view(seen)], {"Now": scene}, question, _Goals)
        if not (answer and answer.content):
            return self._fallback.understand(instruction, scene, stock)
        goals = [Goal(one.thing, one.relation, one.place) for one in answer.content.goals]
        if not goals or not all(goal.is_in_view(seen) and goal.thing != goal.place for goal in goals):
            raise BadInput(
                f"the model finds no way to do that with what is in view: {one_line(answer.content.reason)}"
            )
        return goals

    def imagine(self, goals: Sequence[Goal], scene: Observation, seen: Inventory) -> Sequence[Goal]:
        answer = self._ask("imagine", [_in_view(seen)], {"Now": scene}, _IMAGINE, _Goals)
        named = answer.content.goals if answer and answer.content else []
        return [goal for one in named if (goal := Goal(one.thing, one.relation, one.place)) in goals] or goals

    def write(
        self, goal: Goal, scene: Observation, seen: Inventory, library: Library, failures: Sequence[Failure]
    ) -> Draft | None:
        now = goal.situation(seen)
        found = [
            pair for role in (goal.kind(seen), "take") for pair in library.retrieve(goal, role, now)[:_SHOWN]
        ]
        question = _WRITE.format(
            goal=goal.words(seen),
            api=api.manual(),
            demos=_json({name: task.instruction for name, task in self._tasks.items()}),
            skills="\n\n".join(
                f"# Its chance here is {chance:.2f}.\n{annotated(one)}" for chance, one in found
            )
            or "none",
            arguments=f"{_json(goal.thing)} and {_json(goal.place)}",
            only=_ONLY,
        )
        earlier = [f"This was tried:\n{one.program}\nIt failed: {one.hint}" for one in failures if one.hint]
        if not (answer := self._ask("write", [_in_view(seen), *earlier], {"Now": scene}, question, _Program)):
            return self._fallback.write(goal, scene, seen, library, failures)
        name = self._model.settings.model_name
        if not answer.content:
            return Draft("", name, problem=answer.problem)
        return Draft(answer.content.code, name, takes=(answer.content.takes, {}))

    def diagnose(
        self, goal: Goal, program: str, found: Diagnosis, before: Observation, after: Observation
    ) -> Diagnosis:
        """Pictures add nothing if the arm has not moved."""
        if before is after:
            return found
        question = _DIAGNOSE.format(goal=goal.fact, program=program, hint=found.hint, only=_ONLY)
        answer = self._ask("diagnose", [], {"Before": before, "After": after}, question, _Hint)
        return (
            replace(found, hint=f"{found.hint}; {one_line(answer.content.hint)}")
            if answer and answer.content
            else found
        )

    def _ask(
        self,
        role: str,
        texts: Iterable[str],
        scenes: Mapping[str, Observation],
        question: str,
        form: type[Filled],
    ) -> Answer[Filled] | None:
        prompt: Prompt = []
        for when, scene in scenes.items():
            for name, view in scene.views.items():
                prompt += [f"{when}, from the camera {name}:", self._model.picture(view.rgb)]
        try:
            return self._model.ask(role, self._attempt(), [*prompt, *texts, question], form)
        except VlmUnavailable:
            return None


def _in_view(seen: Inventory) -> str:
    return f"In view, in metres: {_json(api.described(seen))}"


def _json(content: object) -> str:
    return json.dumps(content, ensure_ascii=False)
