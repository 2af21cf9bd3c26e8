"""The flags that say what a recording does not, which `import` and `train` share."""

import argparse
import math
from typing import TYPE_CHECKING

from play_core.errors import BadInput

if TYPE_CHECKING:
    from play_core.importing.recording import Hints

_LONGEST_TOOL_M, _WIDEST_M = 1.0, 0.3


def add_hints(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the robot, where the source does not say").add_argument
    add("--pose", metavar="NAME", help="the hand's: a topic, a TF frame, or LeRobot's FEATURE[:INDEX]")
    add("--base", metavar="FRAME", help="the robot's base in a bag's TF")
    add("--rotation", choices=("xyzw", "wxyz", "euler", "rotvec"), help="how that feature gives it")
    add(
        "--tool",
        metavar="TOOL",
        help="from that pose to the fingertips: none, franka, robotiq or METRES[,DEGREES]",
    )
    add("--gripper", metavar="NAME", help="a joint, or LeRobot's FEATURE[:INDEX]")
    add("--gripper-range", metavar="OPEN,CLOSED", help="its values at both ends")
    add("--opening", type=float, metavar="METRES", help="the gripper's width when open")


def hints_of(options: argparse.Namespace) -> "Hints":
    from play_core.importing.recording import FRANKA_HAND, ROBOTIQ, Hints, Tool

    tools = {"none": Tool(), "franka": FRANKA_HAND, "robotiq": ROBOTIQ}
    tool, ends = tools.get(options.tool), None
    if options.tool is not None and tool is None:
        given = _numbers(options.tool, (1, 2))
        if not given or not 0 <= given[0] <= _LONGEST_TOOL_M:
            raise BadInput(
                f"--tool: give {', '.join(tools)}, or metres and perhaps degrees, as in 0.1034,-45"
            )
        tool = Tool(*given)
    if options.gripper_range is not None:
        if len(set(given := _numbers(options.gripper_range, (2,)))) != 2:
            raise BadInput("--gripper-range: give the values for open and for closed, as in 0,0.8")
        ends = given[0], given[1]
    if options.opening is not None and not 0 < options.opening <= _WIDEST_M:
        raise BadInput("--opening: give metres, as in 0.085")
    return Hints(
        options.pose,
        options.base,
        options.rotation,
        tool,
        options.gripper,
        ends,
        options.opening,
        getattr(options, "setting", None),
    )


def _numbers(text: str, counts: tuple[int, ...]) -> list[float]:
    """None, unless there are as many as wanted, and all are finite."""
    try:
        found = [float(word) for word in text.split(",")]
    except ValueError:
        return []
    return found if len(found) in counts and all(map(math.isfinite, found)) else []
