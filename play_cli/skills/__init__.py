"""`skills`: plays at goals of its own, keeps what works as code, and does new tasks with it."""

import argparse

from play_cli.arguments import add_json, count, path, seed
from play_nodes.graph import ARGUMENTS, SKILLS

SUMMARY = "learn skills as code by self-chosen play, and do new tasks with them"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    play, do, serve, listing, show, export = every = [
        actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in {
            "play": "propose goals, write programs for them, and keep those that work",
            "do": "do what some words ask, with the library as it is",
            "serve": "do whatever is asked through the ROS action /skills/do",
            "list": "list the skills",
            "show": "print a skill's code, preconditions and record",
            "export": "write the skills that are in use for another agent",
        }.items()
    ]
    do.add_argument(
        "instruction", metavar="TEXT", help='such as "put the fruit in the bowl, then shelve the bowl"'
    )
    show.add_argument("name", metavar="NAME")
    export.add_argument("--out", type=path, metavar="DIR", required=True, help="a new folder")
    listing.add_argument("--all", action="store_true", help="the retired ones too")
    play.add_argument("--attempts", type=count, metavar="N", help=ARGUMENTS["attempts"])
    play.add_argument("--hours", type=float, metavar="H", help=ARGUMENTS["hours"])
    for one in (play, do, serve):
        one.add_argument("--tasks", type=path, metavar="DIR", help=ARGUMENTS["tasks"])
        one.add_argument("--seed", type=seed, metavar="S", help=ARGUMENTS["seed"])
        one.add_argument("--out", type=path, metavar="DIR", help=ARGUMENTS["out"])
        one.add_argument("--rig", metavar="RIG", help=ARGUMENTS["rig"])
        one.add_argument("--config", type=path, metavar="FILE", help=ARGUMENTS["config"])
    for one in (play, do):
        one.add_argument("--in-process", action="store_true", help="run in this process, without ROS")
    for one in every:
        one.add_argument("--library", type=path, metavar="DIR", help=SKILLS["library"])
        add_json(one)


def run(options: argparse.Namespace) -> int:
    if options.action in ("list", "show", "export"):
        from play_cli.skills.reading import run
    else:
        from play_cli.skills.running import run

    return run(options)
