"""A library as people and other agents read it."""

from pathlib import Path
from typing import Any

from play_core.files import write_atomically
from play_learn.skills import api
from play_learn.skills.library import Library, with_uses
from play_learn.skills.skill import Skill

CODE_FILE = "skills.py"


def summary_of(skill: Skill) -> dict[str, Any]:
    return {
        "name": skill.name,
        "description": skill.function.description,
        "parameters": skill.function.parameters,
        "role": skill.role,
        "preconditions": skill.preconditions | ({"names": skill.names} if skill.names else {}),
        "uses": len(skill.record),
        "successes": skill.successes,
        "retired": skill.is_retired,
        "author": skill.author,
        "code": skill.code,
    }


def annotated(skill: Skill) -> str:
    """Its code, under comments on its record and its preconditions."""
    notes = [f"By {skill.author!r}. It has worked {skill.successes} of {len(skill.record)} times."]
    sizes = [f"{name} {low:g} to {high:g}" for name, (low, high) in skill.preconditions.items() if high]
    notes += [f"That was with, in metres: {', '.join(sizes)}."] * bool(sizes)
    notes += ["It is only for {!r} and {!r}.".format(*skill.names)] if skill.names else []
    notes += ["It is retired."] * skill.is_retired
    return "".join(f"# {note}\n" for note in notes if skill.record) + skill.code


def export(library: Library, folder: Path) -> list[Skill]:
    """Write a library of the skills that are in use, and the same as Python under the API's stubs."""
    active = [one.name for one in library.skills.values() if one.role != "helper" and not one.is_retired]
    kept = {one.name: one for name in active for one in with_uses(library.skills, name)}
    Library(kept.values()).save(folder)
    heading = '"""Skills for a robot arm, written by a program or a model. Run them only in a sandbox."""'
    write_atomically(
        folder / CODE_FILE, "\n\n".join([heading, api.manual(), *map(annotated, kept.values())]) + "\n"
    )
    return list(kept.values())
