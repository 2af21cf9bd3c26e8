"""The `robot-play` command line. A command's module is imported only when it runs, to start quickly."""

import argparse
import errno
import importlib
import io
import keyword
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from play_cli.arguments import add_bags, add_json, add_workers, count, path, seed, span, whole
from play_core.collector import collector_paused
from play_core.errors import BadInput, Interrupted, PlayError
from play_nodes.graph import ARGUMENTS, SKILLS, VIEWERS, thread_variables

# Commands whose `__init__.py` is light, and declares their arguments.
_PACKAGES = (
    "export",
    "import",
    "train",
    "evaluate",
    "imagine",
    "skills",
    "dexterous",
    "calibrate",
    "teach",
    "doctor",
    "home-hand",
    "stand-in",
    "bench",
)
_TEARDOWN_S = 5
_BAD_PATH = (errno.EACCES, errno.ELOOP, errno.ENAMETOOLONG, errno.ENOENT, errno.ENOTDIR)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}; see `{self.prog} --help`")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="robot-play", description="Turns a few demonstrations into a robot that practises unattended."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    def add_settings(to: argparse.ArgumentParser) -> None:
        to.add_argument("--recipe", choices=("regions", "paper"), help=ARGUMENTS["recipe"])
        to.add_argument("--config", type=path, metavar="FILE", help=ARGUMENTS["config"])

    play = command("play", "practise tasks, and record every attempt")
    prepare = command(
        "prepare", "check play's inputs and make its session, for nodes that you start yourself"
    )
    for one in (play, prepare):
        one.add_argument("--tasks", type=path, metavar="DIR", help=ARGUMENTS["tasks"])
        one.add_argument("--attempts", type=count, metavar="N", help=ARGUMENTS["attempts"])
        one.add_argument("--hours", type=float, metavar="H", help=ARGUMENTS["hours"])
        one.add_argument("--seed", type=seed, metavar="S", help=ARGUMENTS["seed"])
        one.add_argument("--out", type=path, metavar="DIR", help=ARGUMENTS["out"])
        one.add_argument("--rig", metavar="RIG", help=ARGUMENTS["rig"])
        one.add_argument("--policy", type=path, metavar="CHECKPOINT", help=ARGUMENTS["policy"])
        one.add_argument("--retrain", type=whole, metavar="N", help=ARGUMENTS["retrain"])
        one.add_argument("--world", type=path, metavar="CHECKPOINT", help=ARGUMENTS["world"])
        one.add_argument("--dry-run", action="store_true", help=ARGUMENTS["dry_run"])
        add_settings(one)
    prepare.add_argument("--skills", choices=("play", "serve"), help=SKILLS["skills"])
    prepare.add_argument("--library", type=path, metavar="DIR", help=SKILLS["library"])
    play.add_argument("--in-process", action="store_true", help="run in this process, without ROS")
    add_workers(play, "play on this many simulators at once, without ROS")
    play.add_argument("--view", action="store_true", help=VIEWERS["view"])

    enable = command("enable", "let a real arm move, once you have seen that its workspace is clear")
    enable.add_argument("--rig", type=path, metavar="FILE", required=True, help="the rig's file")
    command("stop", "brake every real arm that this account has enabled, until it is enabled again")

    report = command("report", "sum up a play session, live or ended")
    report.add_argument("session", type=path, metavar="DIR", help="the session")
    report.add_argument("--html", type=path, metavar="FILE", help="write a page of charts and pictures")
    report.add_argument(
        "--view",
        type=path,
        nargs="?",
        const=True,
        metavar="FILE.rrd",
        help="replay it in Rerun, or save that",
    )
    report.add_argument(
        "--attempts", type=span, metavar="N[-M]", help="those to replay; the last ten by default"
    )
    report.add_argument("--follow", action="store_true", help="with --view: show a running play as it goes")
    add_bags(report)

    override = command("override", "put your verdict on some attempts in place of the judge's")
    override.add_argument("session", type=path, metavar="DIR", help="the session")
    override.add_argument("attempts", type=int, nargs="+", metavar="N", help="an attempt's number")
    override.add_argument("verdict", choices=("success", "failure", "undo"), help="undo restores the judge's")
    override.add_argument("--reason", default="overridden", metavar="TEXT", help="to keep with the verdict")
    add_bags(override)

    annotate = command("annotate", "have a VLM pick keyframes and anchor pixels in demos")
    annotate.add_argument("demos", type=path, metavar="DIR", help="a demo, a folder of demos, or a task")
    annotate.add_argument("--config", type=path, metavar="FILE", help="settings with a `vlm` section")

    warp = command("warp", "plan one task's motion for a scene, offline")
    warp.add_argument(
        "--demos", type=path, metavar="DIR", required=True, help="a folder of one task's demo folders"
    )
    warp.add_argument("--scene", type=path, metavar="DIR", required=True, help="an observation's folder")
    warp.add_argument(
        "--out",
        type=path,
        metavar="FILE",
        required=True,
        help="the plan, with the columns of trajectory.csv",
    )
    warp.add_argument(
        "--explain",
        type=path,
        metavar="FILE.png",
        help="draw the anchors, the matches and the path, and say why each demo was rejected",
    )
    add_settings(warp)

    match = command("match", "find points of one image in another, and print x,y,confidence,accepted")
    match.add_argument("a", type=path, metavar="A", help="the image that the points are in")
    match.add_argument("b", type=path, metavar="B", help="the image to find them in")
    match.add_argument(
        "--points", type=path, metavar="FILE", required=True, help="CSV with the columns x and y, in pixels"
    )
    match.add_argument("--config", type=path, metavar="FILE", help=ARGUMENTS["config"])
    for one in (warp, match):
        one.add_argument(
            "--backbone",
            metavar="NAME",
            help="a DINOv2 model, such as dinov2-base, or one joined with Stable Diffusion: dinov2-base+sd",
        )

    for one in (play, report, warp, match):
        add_json(one)

    for name in _PACKAGES:
        package = _module_of(name)
        package.add_arguments(command(name, package.SUMMARY))
    return parser


def _module_of(command: str) -> Any:
    return importlib.import_module(f"play_cli.{command.replace('-', '_')}{'_' * keyword.iskeyword(command)}")


def program() -> NoReturn:
    """`main`, as the whole of a process."""
    code = main()
    if "ray" in sys.modules:
        from play_nodes.stopping import exit_after

        # Now and then, its library deadlocks as the process exits.
        exit_after(_TEARDOWN_S, code)
    sys.exit(code)


def main(arguments: Sequence[str] | None = None) -> int:
    os.environ.update(thread_variables())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = build_parser().parse_args(arguments)
        with collector_paused():
            command = _module_of(options.command)
        code: int = command.run(options)
        sys.stdout.flush()
    except PlayError as error:
        print(f"robot-play: {error}", file=sys.stderr)
        return error.exit_code
    except ModuleNotFoundError as error:
        from play_core.extras import advice_for

        if not (advice := advice_for(error.name or "")):
            raise
        print(f"robot-play: {advice}", file=sys.stderr)
        return BadInput.exit_code
    except KeyboardInterrupt:
        return Interrupted.exit_code
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        if error.filename is None:
            raise
        print(f"robot-play: {error.filename}: {error.strerror}", file=sys.stderr)
        return (BadInput if error.errno in _BAD_PATH else PlayError).exit_code
    return code
