"""`train`: learns from what play has recorded."""

import argparse
from pathlib import Path

from play_cli.arguments import add_bags, add_json, count, path
from play_cli.hints import add_hints

SUMMARY = "train a policy on play sessions, LeRobot data sets or demos"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", choices=("policy",), help="a Diffusion Policy")
    add(
        "data", type=path, nargs="+", metavar="DIR", help="a session, a LeRobot data set or a folder of tasks"
    )
    add(
        "--out",
        type=path,
        default=Path("policy"),
        metavar="DIR",
        help="the checkpoint, which is resumed if it exists",
    )
    add("--encoder", choices=("keypoints", "images"), help="keypoints by default")
    add("--steps", type=count, metavar="N", help="train until the checkpoint has had this many")
    add("--task", action="append", default=[], metavar="NAME", help="learn only this task; may be repeated")
    add("--episodes", type=count, metavar="N", help="take only the first N")
    add("--successes-only", action="store_true", help="learn nothing from failures")
    add(
        "--tasks",
        type=path,
        metavar="DIR",
        help="the demos that say what the things are; by default a session's",
    )
    add("--seed", type=int, metavar="S")
    add("--config", type=path, metavar="FILE", help="settings with a `learning` section")
    add("--workers", type=count, metavar="N", help="processes that study the episodes; by default one a core")
    add_bags(parser)
    add_json(parser)
    add_hints(parser)


def run(options: argparse.Namespace) -> int:
    from play_cli.train.command import run

    return run(options)
