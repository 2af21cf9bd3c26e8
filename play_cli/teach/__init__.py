"""`teach`: records demos on a real rig, by hand-guiding or from a teleoperation topic."""

import argparse
import math
from pathlib import Path

from play_cli.arguments import path

SUMMARY = "record demos of a task, by hand-guiding or teleoperation"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="the task's name, such as cup_onto_shelf")
    parser.add_argument("--rig", type=path, metavar="FILE", required=True, help="a real rig's file")
    parser.add_argument(
        "--tasks",
        type=path,
        metavar="DIR",
        default=Path("tasks"),
        help="the folder of tasks; tasks by default",
    )
    parser.add_argument("--config", type=path, metavar="FILE", help="play's settings, for the replay")
    parser.add_argument(
        "--countdown", type=_seconds, default=3.0, metavar="S", help="the time to step clear; 3 by default"
    )
    parser.add_argument(
        "--max-gap",
        type=_seconds,
        default=0.5,
        metavar="S",
        help="the longest silence of the arm or the topic in a demo; 0.5 by default",
    )

    task = parser.add_argument_group("a new task", "What is not given is asked for.")
    task.add_argument("--instruction", metavar="TEXT", help="the task, in a sentence")
    task.add_argument("--needs", metavar="FACTS", help="what holds before it: 'cup on table, lid on cup'")
    task.add_argument("--gives", metavar="FACTS", help="what holds after it: 'cup on shelf'")

    topics = parser.add_argument_group(
        "teleoperation", "Without these, the arm's measured state is recorded."
    )
    topics.add_argument("--topic", metavar="TOPIC", help="a topic of poses, transforms or joint positions")
    topics.add_argument("--poses-of", metavar="LINK", help="flange, or the link, if not the fingertips")
    topics.add_argument(
        "--poses-in",
        metavar="FRAME",
        help="the poses' frame, if not the base: its name in TF, or its pose as X,Y,Z,QX,QY,QZ,QW",
    )
    topics.add_argument("--gripper-topic", metavar="TOPIC", help="a topic of the gripper's opening")
    topics.add_argument(
        "--gripper-range", type=_range, metavar="OPEN,CLOSED", help="that topic's values, if not metres"
    )


def run(options: argparse.Namespace) -> int:
    from play_cli.teach.command import teach

    return teach(options)


def _seconds(text: str) -> float:
    try:
        if 0 <= (seconds := float(text)) <= 60:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give seconds from 0 to 60, not {text!r:.40}")


def _range(text: str) -> tuple[float, float]:
    try:
        opened, closed = map(float, text.split(","))
        if math.isfinite(opened - closed) and opened != closed:
            return opened, closed
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give two different numbers, as in 0,1, not {text!r:.40}")
