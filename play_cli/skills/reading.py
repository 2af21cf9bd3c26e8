"""`skills list`, `show` and `export`."""

import argparse
import json

from play_core.errors import BadInput
from play_core.vlm.replies import one_line
from play_learn.skills.library import LIBRARY_FILE, Library, with_uses
from play_learn.skills.listing import CODE_FILE, annotated, export, summary_of
from play_nodes.graph import DEFAULT_LIBRARY
from play_nodes.terminal import print_table


def run(options: argparse.Namespace) -> int:
    library = Library.open(options.library or DEFAULT_LIBRARY)
    {"list": _list, "show": _show, "export": _export}[options.action](library, options)
    return 0


def _list(library: Library, options: argparse.Namespace) -> None:
    skills = [one for _, one in sorted(library.skills.items()) if options.all or not one.is_retired]
    if options.json:
        print(json.dumps({"skills": list(map(summary_of, skills))}))
        return
    rows = [
        (
            one.name,
            f"{one.successes} of {len(one.record)}",
            "Retired. " * one.is_retired + one_line(one.function.description),
        )
        for one in skills
    ]
    print_table(("Skill", "Worked", "Description"), rows)


def _show(library: Library, options: argparse.Namespace) -> None:
    if options.name not in library.skills:
        raise BadInput(f"no skill is called {options.name!r}; `skills list --all` names them")
    *used, skill = with_uses(library.skills, options.name)
    if options.json:
        print(json.dumps(summary_of(skill) | {"calls": [one.name for one in used]}))
    else:
        print("\n\n".join(map(annotated, (*used, skill))))


def _export(library: Library, options: argparse.Namespace) -> None:
    out = options.out
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out}: is in use; choose a new or empty folder as --out")
    names = [one.name for one in export(library, out)]
    told = f"{out}: {len(names)} skills, in {LIBRARY_FILE} for --library, and in {CODE_FILE} to read."
    print(json.dumps({"out": str(out), "skills": names}) if options.json else told)
