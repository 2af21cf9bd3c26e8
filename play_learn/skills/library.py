"""The skills that have worked, and what has been practised. It is one file in a folder of its own."""

import builtins
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from play_core.errors import BadInput, PlayError
from play_core.files import Section, read_text, validate, write_atomically
from play_learn.skills import api, sandbox
from play_learn.skills.code import functions_in, with_callees
from play_learn.skills.faults import BY_CHANCE, Cause, Fault
from play_learn.skills.goals import Goal, Kind, Situation
from play_learn.skills.skill import Role, Sizes, Skill, Use

LIBRARY_FILE, FORMAT_VERSION = "library.json", 1
_RESERVED = frozenset((*api.NAMES, *sandbox.MATHS, *dir(builtins)))
_MOST_USES, _MOST_PRACTICE, _MOST_BYTES = 200, 3000, 50_000_000


class Tried(Section):
    """One attempt at a goal. `cause` is None for a success."""

    kind: Kind
    situation: Sizes
    skill: str
    choices: dict[str, int]
    cause: Cause | None


class _File(Section):
    format_version: Literal[1]
    skills: tuple[Skill, ...]
    practice: tuple[Tried, ...] = ()

    @model_validator(mode="after")
    def _has_distinct_names(self) -> Self:
        names = [one.name for one in self.skills]
        for name in (name for name in names if name in _RESERVED or names.count(name) > 1):
            raise ValueError(f"skills: the name {name} is taken; give the function another")
        return self


@dataclass(frozen=True)
class Draft:
    """Functions, of which the last is called with the goal's thing and place.

    Attributes:
        takes: The one that takes hold of a thing, if any, with the choices that it was made of.
        problem: Why the author's answer holds no program, if so.
    """

    code: str
    author: str
    choices: Mapping[str, int] = field(default_factory=dict)
    takes: tuple[str, Mapping[str, int]] = ("", {})
    problem: str = ""


class Library:
    """Without a `folder`, it is kept only in memory."""

    def __init__(
        self, skills: Iterable[Skill] = (), practice: Iterable[Tried] = (), folder: Path | None = None
    ) -> None:
        self.skills, self.practice, self._folder = {one.name: one for one in skills}, list(practice), folder

    @classmethod
    def open(cls, folder: Path, *, may_be_new: bool = False) -> Self:
        """Raises BadInput."""
        if folder.is_file():
            raise BadInput(f"{folder}: is a file; give the folder that holds {LIBRARY_FILE}")
        if not (path := folder / LIBRARY_FILE).exists():
            if may_be_new:
                return cls(folder=folder)
            raise BadInput(f"{folder}: holds no {LIBRARY_FILE}; `skills play` writes one")
        try:
            content = json.loads(read_text(path, _MOST_BYTES))
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path}: is not JSON: {error!s:.100}") from None
        if (
            isinstance(content, dict)
            and isinstance(version := content.get("format_version"), int)
            and version > FORMAT_VERSION
        ):
            raise BadInput(f"{path}: format_version: is {version}, not {FORMAT_VERSION}; upgrade robot_play")
        file = validate(_File, content, path)
        return cls(file.skills, file.practice, folder)

    def copy(self) -> "Library":
        """Of the skills alone, in memory."""
        return Library(self.skills.values())

    def save(self, folder: Path | None = None) -> None:
        if folder := folder or self._folder:
            file = _File(format_version=1, skills=tuple(self.skills.values()), practice=tuple(self.practice))
            try:
                folder.mkdir(parents=True, exist_ok=True)
                write_atomically(folder / LIBRARY_FILE, file.model_dump_json(indent=1))
            except OSError as error:
                raise PlayError(f"{folder}: cannot write the library: {error.strerror}") from None

    def retrieve(self, goal: Goal, role: Role, now: Situation) -> list[tuple[float, Skill]]:
        """Those for it that are not retired and lack nothing, each with its chance, the likeliest first.

        None is likelier than its way of taking hold, whose record all its users share.
        """
        found = []
        for one in (one for one in self.skills.values() if one.is_for(goal, role)):
            used = with_uses(self.skills, one.name)
            if all(each.function.uses <= _RESERVED | self.skills.keys() for each in used):
                takes = [each for each in used if each.role == "take"]
                found.append((min(each.chance(now) for each in (one, *takes)), one))
        return sorted(found, key=lambda pair: -pair[0])

    def resolve(self, draft: Draft, goal: Goal, kind: Kind) -> list[Skill]:
        """The draft's last function and all that it uses, each after those that it does. Raises Fault.

        A function that the library has already, by any name, is the library's. The others are not yet kept.
        """
        if draft.problem:
            raise Fault("program", draft.problem)
        known, names, functions = dict(self.skills), dict[str, str](), functions_in(draft.code)
        if len(functions[-1].parameters) != 2:
            raise Fault("program", "the last function must take two names: a thing and a place")
        drafted, keywords = (
            {one.name: one for one in functions},
            set().union(*(one.keywords for one in functions)),
        )
        for written in (drafted[name] for name in with_callees(drafted, functions[-1].name)):
            if written.name in _RESERVED:
                raise Fault("program", f"the name {written.name} is taken; give the function another")
            role: Role = (
                kind if written is functions[-1] else "take" if written.name == draft.takes[0] else "helper"
            )
            function, bound = written.renamed(names), (goal.thing, goal.place)
            twins = (
                one.name
                for one in known.values()
                if (one.role, one.names or bound) == (role, bound)
                and (
                    one.function.parameters == function.parameters or keywords.isdisjoint(function.parameters)
                )
                and (one.function.is_like(function) or one.name == function.passes_to)
            )
            free = (f"{written.name}_{number}".removesuffix("_1") for number in count(1))
            name = names[written.name] = next(twins, None) or next(one for one in free if one not in known)
            if name not in known:
                function = written.renamed(names)
                is_bound = "demo" in function.uses or any(
                    known[one].names for one in function.uses & {*known}
                )
                choices = {"take": draft.takes[1], "helper": {}}.get(role, draft.choices)
                known[name] = Skill(
                    code=function.source, role=role, author=draft.author,
                    names=bound if is_bound else None, choices=dict(choices),
                )  # fmt: skip
        return with_uses(known, names[functions[-1].name])

    def note(self, used: Sequence[Skill], tried: Tried, has_held: bool | None) -> None:
        """Keep what has worked, and add to the record of what is kept, unless the scene was to blame.

        `has_held` says how taking hold went, or is None if something else was to blame.
        """
        results = {used[-1].name: tried.cause is None} if used and tried.cause not in BY_CHANCE else {}
        results |= {one.name: has_held for one in used if one.role == "take" and has_held is not None}
        known = {one.name: one for one in used}
        for name in (name for name, success in results.items() if success):
            self.skills |= {one.name: one for one in with_uses(known, name) if one.name not in self.skills}
        for name in results.keys() & self.skills.keys():
            record = (*self.skills[name].record, Use(situation=tried.situation, success=results[name]))
            self.skills[name] = self.skills[name].model_copy(update={"record": record[-_MOST_USES:]})
        self.practice = [*self.practice, tried][-_MOST_PRACTICE:]
        self.save()


def with_uses(skills: Mapping[str, Skill], name: str) -> list[Skill]:
    """That one last, after all that it uses."""
    return [skills[one] for one in with_callees({key: one.function for key, one in skills.items()}, name)]
