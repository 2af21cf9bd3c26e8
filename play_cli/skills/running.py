"""`skills play`, `do` and `serve`, which are play with another loop."""

import argparse
import json
from contextlib import nullcontext
from typing import Any

from play_cli import play
from play_core.errors import BadInput
from play_core.store.report import summarise
from play_core.store.session import Session
from play_learn.skills.library import Library
from play_nodes.graph import DEFAULT_LIBRARY, claim_library, default_out
from play_nodes.skills import ERRAND

_AS_PLAY = {"in_process": False, "workers": None, "ray": None, "view": False, "dry_run": False}


def run(options: argparse.Namespace) -> int:
    folder, mode = options.library or DEFAULT_LIBRARY, options.action
    session = Session(options.out or default_out())
    errands = len(session.database.events(ERRAND)) if session.exists else 0
    try:
        claim = claim_library(folder) if mode == "play" else nullcontext()
    except ValueError as error:
        raise BadInput(str(error)) from None
    with claim:
        told = _AS_PLAY | vars(options) | {"out": session.folder, "json": False, "skills": mode}
        code = play.run(argparse.Namespace(**told))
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
