"""`skills play`, `do` and `serve`, which are play with another loop."""

import argparse
import json
from contextlib import ExitStack
from typing import Any

from play_cli import play
from play_cli.skills import DEFAULT_LIBRARY
from play_core.errors import BadInput
from play_core.store.report import summarise
from play_core.store.session import Session
from play_learn.skills.library import Library
from play_nodes.graph import claim_folder, default_out
from play_nodes.job import SkillsJob
from play_nodes.skills import ERRAND
from play_nodes.terminal import say

_AS_PLAY = {"in_process": False, "workers": None, "ray": None, "view": False, "dry_run": False}


def run(options: argparse.Namespace) -> int:
    folder, mode, session = (
        options.library or DEFAULT_LIBRARY,
        options.action,
        Session(options.out or default_out()),
    )
    if not (instruction := getattr(options, "instruction", "").strip()) and mode == "do":
        raise BadInput("the instruction is empty; say what to do")
    library = Library.open(folder, may_be_new=mode == "play" or not options.library)
    if mode != "play" and not library.skills:
        say("There are no skills yet, so every program is searched for anew. `skills play` learns some.")
    errands = len(session.database.events(ERRAND)) if session.exists else 0
    job = SkillsJob(mode=mode, library=folder.absolute(), instruction=instruction)
    with ExitStack() as stack:
        if mode == "play":
            try:
                stack.enter_context(claim_folder(folder / "skills"))
            except ValueError:
                raise BadInput(f"{folder}: another play is writing here; choose another --library") from None
        code = play.run(
            argparse.Namespace(
                **_AS_PLAY | vars(options) | {"out": session.folder, "json": False, "skills": job}
            )
        )
    if not session.exists:
        return code
    figures: dict[str, Any] = {"session": str(session.folder)}
    if mode == "do":
        results = session.database.events(ERRAND)[errands:]
        return code or (_tell(figures | json.loads(results[-1]), options.json) if results else 1)
    skills = [
        name for name, one in Library.open(folder, may_be_new=True).skills.items() if not one.is_retired
    ]
    if options.json:
        print(json.dumps(figures | summarise(session) | {"library": str(folder), "skills": skills}))
    elif mode == "play":
        print(f"{folder} has {len(skills)} skills in use; `skills list` shows them.")
    return code


def _tell(result: dict[str, Any], as_json: bool) -> int:
    if not result["goals"]:
        raise BadInput(result["problem"])
    print(
        json.dumps(result) if as_json else f"Not done: {result['problem']}" if result["problem"] else "Done."
    )
    return 0 if result["success"] else 1
