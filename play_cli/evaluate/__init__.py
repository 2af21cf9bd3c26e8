"""`evaluate`: measures how often a trained policy does its tasks."""

import argparse
import importlib

from play_cli.arguments import add_json, add_workers, count, folder, path, seed
from play_core.dexterity import DEXTEROUS_FILE
from play_nodes.graph import ARGUMENTS

SUMMARY = "measure a trained policy, in a simulator, on a real rig or in a world model"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "policy",
        type=path,
        metavar="CHECKPOINT",
        help="as `train policy` or `train dexterous` has written it",
    )
    add("rivals", type=path, nargs="*", default=[], metavar="OTHER", help="more checkpoints, for --world")
    add("--world", type=path, metavar="CHECKPOINT", help="try and rank them inside this world model")
    add("--trials", type=count, metavar="N", help="of each task; 10 by default, or 50 for a dexterous policy")
    add("--task", action="append", default=[], metavar="NAME", help="try only this task; may be repeated")
    add("--tasks", type=path, metavar="DIR", help=ARGUMENTS["tasks"])
    add("--rig", metavar="RIG", help=ARGUMENTS["rig"])
    add("--seed", type=seed, metavar="S", help="decides the starts; 0 by default")
    add("--config", type=path, metavar="FILE", help=ARGUMENTS["config"])
    add("--pushed", action="store_true", help="in MuJoCo: slide the object 5 cm as the hand comes for it")
    add_workers(parser, "simulators to use at once; by default one a core")
    add("--judged", action="store_true", help="as on a real rig: play sets the scene, and the judge scores")
    add(
        "--out",
        type=folder,
        metavar="DIR",
        help="for judged trials, or a dexterous policy's plots",
    )
    add("--in-process", action="store_true", help="run judged trials in this process, without ROS")
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    # Not at the top, where it would slow `--help`.
    from play_core.files import file_in

    file = file_in(options.policy, DEXTEROUS_FILE)
    is_dexterous = file.name == DEXTEROUS_FILE and file.exists()
    code: int = importlib.import_module(f"{__name__}.{'dexterous' if is_dexterous else 'command'}").run(
        options
    )
    return code
