"""Runs `train dexterous play` and `train dexterous assemble`."""

import argparse
import json
import shlex
import time

from play_cli.dexterous.fitting import fit
from play_cli.dexterous.setting import settings_for
from play_cli.team import check_address
from play_core.errors import BadInput
from play_learn.dexterous.checkpoint import Card, digest_of_weights, read_checkpoint
from play_nodes.stopping import StopRequest
from play_nodes.terminal import command_name, say


def run(options: argparse.Namespace) -> int:
    check_address(options.ray)
    stopping, began_s, is_play = StopRequest(), time.monotonic(), options.stage == "play"
    flags = {"hand": options.hand, f"{options.stage}_steps": options.steps}
    origin, own, trained = None if is_play else options.origin, {"task": "play"}, None
    if not is_play:
        flags["clearance_m"] = options.clearance
        own = {"task": options.task, "demos": options.demos, "is_shaped": options.shaped}
    if origin:
        first, tensors = read_checkpoint(origin)
        trained, own["origin"] = (first, origin), digest_of_weights(tensors)
    settings, hand = settings_for(options.config, flags, trained)
    if trained and settings.width != trained[0].settings.width:
        raise BadInput(
            f"{options.config}: dexterous.width: must be {trained[0].settings.width}, as in {origin}"
        )
    card = Card.model_validate({"settings": settings, "hand": hand, "seed": options.seed or 0, **own})
    card = fit(card, origin, options.out, options.workers, options.ray, stopping)
    last = card.curve[-1].model_dump() if card.curve else {"step": 0, "success": None, "tolerance_m": None}
    summary = {"out": str(options.out), "task": card.task, **last, "demo_steps": card.demo_steps}
    summary["seconds"] = round(time.monotonic() - began_s, 1)
    print(
        json.dumps(summary) if options.json else f"{options.out}: has had {card.step} steps of {card.task}."
    )
    following = "train dexterous assemble --from" if is_play else "evaluate"
    say(f"Next: {command_name()} {following} {shlex.quote(str(options.out))}")
    return 0
