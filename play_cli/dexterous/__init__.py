"""`dexterous`: runs a dexterous policy as a ROS node. The rest serves `train`, `evaluate` and `bench`."""

import argparse

from play_cli.arguments import add_json, count, path, seed
from play_core.dexterity import ASSEMBLIES

SUMMARY = "run a dexterous policy as a ROS node, against the simulated hand"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("policy", type=path, metavar="CHECKPOINT", help="as `train dexterous` has written it")
    add("--task", choices=ASSEMBLIES, help="by default the checkpoint's own, or else peg")
    add("--trials", type=count, default=5, metavar="N", help="5 by default")
    add("--seed", type=seed, default=0, metavar="S", help="decides the starts, as for `evaluate`")
    add("--config", type=path, metavar="FILE", help="settings to lay over the checkpoint's")
    add("--real-time", action="store_true", help="run no faster than the clock")
    add("--only", choices=("hand", "policy"), help="start just that node, in the present ROS domain")
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    from play_cli.dexterous.serving import run

    return run(options)
