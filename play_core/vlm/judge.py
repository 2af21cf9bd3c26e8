"""A model as the judge: it sees every camera before and after, and gives its reason."""

import json
from typing import Literal

from play_core.demos.task import Task
from play_core.play.attempt import Result, Verdict
from play_core.sensing import Observation
from play_core.store.queries import Prompt
from play_core.vlm.model import Model
from play_core.vlm.replies import Form, is_fenced, one_line

ROLE = "judge"

_QUESTION = """A robot arm has tried a task. Say whether it succeeded.
The task: {instruction}
Success means that all of these hold afterwards, and did not all hold before: {gives}
Each is [thing, place]: the thing rests directly on or in the place, and the gripper has let go of it. A \
container counts only the right way up. Leaning on something else, or lying beside the place, is a failure."""
_FORM = """Answer with one JSON object and nothing else, without a code fence. Its keys are "reason", a \
sentence on what you see, and "verdict", which is "success", "failure", or "unknown" if the pictures do not \
show it."""


class _Judgement(Form):
    reason: str
    verdict: Literal["success", "failure", "unknown"]


def judge(model: Model, attempt: int, task: Task, before: Observation, after: Observation) -> Verdict:
    """A reply that is of no use is an unknown. Raises as `Model.ask` does."""
    prompt: Prompt = [
        _QUESTION.format(
            instruction=json.dumps(task.instruction, ensure_ascii=False),
            gives=json.dumps(task.gives, ensure_ascii=False),
        )
    ]
    for when, observation in (("Before", before), ("After", after)):
        for name, view in observation.views.items():
            prompt += [f"{when}, from the camera {name}:", model.picture(view.rgb)]
    answer = model.ask(ROLE, attempt, [*prompt, _FORM], _Judgement, _check)
    if answer.content is None:
        return Verdict(Result.UNKNOWN, answer.problem)
    return Verdict(Result(answer.content.verdict), one_line(answer.content.reason))


def _check(content: _Judgement, text: str) -> None:
    """A false success spoils training data, so only a reply that is just as it was asked for gives one."""
    if content.verdict == "success" and is_fenced(text):
        raise ValueError("the reply claims success from within a code fence")
    if content.verdict == "success" and not one_line(content.reason):
        raise ValueError("the reply claims success and gives no reason")
