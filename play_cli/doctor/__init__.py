"""`doctor`: checks an installation, a rig and its tasks, and names the fix for each fault."""

import argparse

from play_cli.arguments import add_json, path
from play_nodes.graph import ARGUMENTS

SUMMARY = "check the installation, a rig and its tasks, without moving the arm"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rig", default="mujoco", metavar="RIG", help=ARGUMENTS["rig"])
    parser.add_argument("--tasks", type=path, metavar="DIR", help="a folder of task folders, or one task's")
    parser.add_argument("--config", type=path, metavar="FILE", help=ARGUMENTS["config"])
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    from play_cli.doctor.command import examine

    return examine(options.rig, options.tasks, options.config, options.json)
