"""Reads a model's reply strictly: what is not plainly an answer is none."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

_FENCED = re.compile(r"```[a-zA-Z]*\s*(.*?)\s*```", re.DOTALL)


class Form(BaseModel):
    """The JSON object that a model is asked for."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


Filled = TypeVar("Filled", bound=Form)


def is_fenced(text: str) -> bool:
    return bool(_FENCED.fullmatch(text.strip()))


def parse(form: type[Filled], text: str) -> Filled:
    """One JSON object, bare or in one Markdown fence. Raises ValueError, with a few words on the fault."""
    if not (text := text.strip()):
        raise ValueError("the reply is empty")
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    try:
        content = json.loads(text, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise ValueError("the reply is not one JSON object")
    try:
        return form.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"]))
        raise ValueError(f"the reply is not of the form asked for ({field:.40}: {fault['msg']})") from None


def one_line(text: str) -> str:
    """A model's or a server's words, fit for a terminal and a table."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())[:500]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(content := dict(pairs)) < len(pairs):
        raise ValueError("the reply gives a key twice")
    return content
