"""Gets a task's instruction, needs and gives from its file, from flags, or by asking."""

import argparse
from collections.abc import Mapping

from play_cli.teach.person import Person
from play_core.demos.task import TASK_FILE, TaskFile
from play_core.errors import BadInput
from play_core.facts import Fact, names_in
from play_core.teaching.descriptions import described, in_words, near_misses, parse_facts
from play_core.teaching.draft import Draft
from play_nodes.terminal import say

_TRIES = 5


def describe(
    options: argparse.Namespace, draft: Draft, others: Mapping[str, TaskFile], person: Person
) -> TaskFile:
    """Raises BadInput for a wrong flag. A wrong answer in a terminal is asked for again."""
    needs, gives = (
        None if text is None else tuple(parse_facts(text, flag))
        for flag, text in (("--needs", options.needs), ("--gives", options.gives))
    )
    if known := draft.description():
        for field, given in (("instruction", options.instruction), ("needs", needs), ("gives", gives)):
            if given is not None and given != getattr(known, field):
                say(f"{options.task} keeps its {field}, not --{field}. To change it, edit its {TASK_FILE}.")
        return known

    if None not in (options.instruction, needs, gives):
        task = described(options.instruction, needs or (), gives or (), "the command line")
    else:
        say(f"{options.task} is a new task. A fact says where an object is, as in: cup on table")
        if names := names_in(others.values()):
            say(f"Use the same name for the same thing. The other tasks know: {', '.join(names)}")
        task = _asked(options.instruction, needs, gives, person)
    for line in near_misses(task, others.values()):
        say(f"Note: {line}.")
    return task


def summary(name: str, task: TaskFile) -> str:
    needs = in_words(task.needs) or "nothing"
    return f"{name}: {task.instruction.strip()}\n  needs {needs}\n  gives {in_words(task.gives)}"


def _asked(
    instruction: str | None, needs: tuple[Fact, ...] | None, gives: tuple[Fact, ...] | None, person: Person
) -> TaskFile:
    def facts(given: tuple[Fact, ...] | None, field: str, question: str) -> list[Fact]:
        return parse_facts(person.answer(question), field) if given is None else list(given)

    for tries_left in reversed(range(_TRIES)):
        instruction = (instruction or "").strip() or person.answer("The instruction, in a sentence:")
        try:
            before = facts(needs, "needs", "What must hold before it?")
            after = facts(gives, "gives", "What holds after it, in the order of moving?")
            return described(instruction, before, after, "the task")
        except BadInput as error:
            if not (tries_left and person.keys.is_terminal):
                raise
            say(str(error))
    raise AssertionError
