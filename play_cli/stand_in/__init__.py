"""`stand-in`: a simulated robot that poses as a lab's own, and a scripted person to guide it."""

import argparse
import json
from pathlib import Path

from play_cli.arguments import add_json, folder, seed
from play_core.errors import BadInput

SUMMARY = "run a simulated robot and cameras that pose as your own ROS drivers, to rehearse on"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=folder, metavar="DIR", required=True, help="where to write rig.yaml")
    parser.add_argument("--uncalibrated", action="store_true", help="do not say where the cameras are")
    parser.add_argument("--scene", default="household", metavar="FILE", help="household by default")
    parser.add_argument("--seed", type=seed, default=0, metavar="S", help="decides where things start")
    parser.add_argument(
        "--rate", type=float, default=5.0, metavar="HZ", help="of the cameras, at most; 5 by default"
    )
    parser.add_argument(
        "--act",
        nargs="+",
        metavar="WHAT",
        help="have a person act on the stand-in running in DIR: `board CAMERA`, TASK, or `tidy [TASK]`",
    )
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    if options.act:
        return _act(options.out, *options.act)
    if not 0.5 <= options.rate <= 30:
        raise BadInput("--rate: must be from 0.5 to 30")
    from play_rigs.scene import load_scene

    scene = load_scene(options.scene)

    from play_nodes.stand_in.main import run_stand_in
    from play_nodes.terminal import say

    def on_ready(rig_file: Path, domain: int) -> None:
        print(rig_file, flush=True)
        say(f"The stand-in is running in ROS domain {domain}. Give that file as --rig. Ctrl-C stops it.")

    counts = run_stand_in(options.out, scene, options.seed, not options.uncalibrated, options.rate, on_ready)
    summary = f"{counts.get('goals', 0)} goals followed, {counts['violations']} rejected for breaking a limit"
    print(json.dumps(counts) if options.json else summary)
    return 0


def _act(out: Path, what: str, *others: str) -> int:
    from play_nodes.stand_in.door import call
    from play_nodes.terminal import say

    if len(others) not in {"board": (1,), "tidy": (0, 1)}.get(what, (0,)):
        raise BadInput("--act: give `board CAMERA`, a task's name, or `tidy` with or without one")
    if what == "tidy":
        with call(out, "tidy", task=others[0] if others else None):
            say("The arm is at home, and things are in new places.")
    elif what == "board":
        with call(out, "board", camera=others[0]) as act:
            say(f"The person is showing the board to {others[0]}, pose after pose. Ctrl-C stops them.")
            try:
                act.wait(None)
            except KeyboardInterrupt:
                say("The person is taking the arm home.")
                act.dismiss()
                raise
    else:
        with call(out, "demonstrate", task=what) as act:
            say(f"The person is guiding the arm through {what}.")
            act.wait()
            say("The person has let go, and stepped back.")
    return 0
