"""What a task is called and what it says of itself, beside the other tasks of its folder."""

import difflib
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from play_core.demos.task import TASK_FILE, TaskFile
from play_core.errors import BadInput
from play_core.facts import Fact, names_in
from play_core.files import list_folder, load_yaml, validate

_LONGEST_NAME_BYTES = 100
_NO_NAMES = {"", "on", "in"}
_NOTHING = ("", "[]", "none", "nothing")


def check_task_name(name: str) -> None:
    """Raise BadInput unless the name makes one folder that play will find."""
    faults = {
        "is empty": not name.strip(),
        "is a path, but --tasks says where tasks go": "/" in name or "\\" in name,
        "holds a character that cannot be shown": not name.isprintable(),
        "would be a hidden folder, which play passes over": name.startswith((".", "__")),
        "begins or ends with a space": name != name.strip(),
        "is the name of a task's own file": name.lower() == TASK_FILE,
        "is too long": len(name.encode(errors="replace")) > _LONGEST_NAME_BYTES,
    }
    for fault, applies in faults.items():
        if applies:
            raise BadInput(f"TASK: {name!r:.60} {fault}; give a plain name, such as cup_onto_shelf")


def parse_facts(text: str, source: str) -> list[Fact]:
    """From `cup table, lid cup`, `red cup on top shelf`, or `[[cup, table]]` as `task.yaml` has it."""
    if text.strip().lower() in _NOTHING:
        return []
    if "[" in text:
        pairs = [fact.split(",") for fact in re.findall(r"\[([^][]*)\]", text)]
    elif len(bare := re.split(r"[\s,]+", text.strip())) == 2:
        pairs = [bare]
    else:
        pairs = [_as_pair(fact.strip()) for fact in re.split(r"[,;]", text) if fact.strip()]
    pairs = [[name.strip(" \t'\"") for name in pair] for pair in pairs]
    if (
        not pairs
        or not all(len(pair) == 2 and _NO_NAMES.isdisjoint(pair) for pair in pairs)
        or not text.isprintable()
    ):
        raise BadInput(
            f"{source}: {text!r:.60}: write each fact as OBJECT on PLACE, with commas between facts"
        )
    return [Fact(*pair) for pair in pairs]


def _as_pair(text: str) -> list[str]:
    return parts if len(parts := re.split(r"\s+(?:on|in)\s+", text)) > 1 else text.split()


def described(instruction: str, needs: Iterable[Fact], gives: Iterable[Fact], source: str) -> TaskFile:
    """Checked as play will check it. Raises BadInput."""
    content = {"needs": [list(fact) for fact in needs], "gives": [list(fact) for fact in gives]}
    task = validate(TaskFile, {"instruction": instruction.strip(), **content}, source)
    if set(task.gives) <= set(task.needs):
        raise BadInput(f"{source}: gives: holds before the task too; say where the object ends up")
    return task


def in_words(facts: Iterable[Fact]) -> str:
    """As `parse_facts` reads them."""
    return ", ".join(f"{fact.thing} on {fact.place}" for fact in facts)


def read_descriptions(folder: Path) -> tuple[dict[str, TaskFile], list[str]]:
    """Each task's file by its name, and the fault of each that cannot be read."""
    tasks, faults = {}, []
    for path in list_folder(folder) if folder.exists() else ():
        try:
            if (path / TASK_FILE).exists():
                tasks[path.name] = load_yaml(TaskFile, path / TASK_FILE)
        except (BadInput, OSError) as error:
            faults.append(str(error))
    return tasks, faults


def near_misses(task: TaskFile, others: Iterable[TaskFile]) -> list[str]:
    """A line for each new name that is nearly one in use, since play would take them for two things."""
    known = {name.lower(): name for name in names_in(others)}
    return [
        f"other tasks say {known[close[0]]}, not {name}; the same thing needs the same name"
        for name in names_in([task])
        if name not in known.values() and (close := difflib.get_close_matches(name.lower(), known, 1, 0.8))
    ]


def reverse_to_teach(task: TaskFile, others: Mapping[str, TaskFile]) -> str | None:
    """The flags for a task that undoes this one, unless some sequence of the others does."""
    after = _after(frozenset(task.needs), task)
    # Other tasks may move things of which this one says nothing, and so those may be anywhere.
    things = {fact.thing for fact in after}
    reached, frontier = {after}, [after]
    while frontier:
        state = frontier.pop()
        if state.issuperset(task.needs):
            return None
        for other in others.values():
            if all(fact in state for fact in other.needs if fact.thing in things):
                following = frozenset(fact for fact in _after(state, other) if fact.thing in things)
                if following not in reached:
                    reached.add(following)
                    frontier.append(following)
    lost = [fact for fact in task.needs if fact not in after]
    return shlex.join(["--needs", in_words(sorted(after)), "--gives", in_words(lost)])


def _after(state: frozenset[Fact], task: TaskFile) -> frozenset[Fact]:
    moved = {fact.thing for fact in task.gives}
    return frozenset(fact for fact in state if fact.thing not in moved).union(task.gives)
