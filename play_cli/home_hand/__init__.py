"""`home-hand`: has a Franka Hand find its full opening. Nothing else homes it, since that drops its load."""

import argparse

from play_cli.arguments import path
from play_core.errors import BadInput

SUMMARY = "close and open an empty Franka Hand, so that it finds its full opening"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rig", type=path, metavar="FILE", required=True, help="a rig file of kind `franka`")


def run(options: argparse.Namespace) -> int:
    from play_rigs.franka.link import FrankaLink
    from play_rigs.hardware.latch import Latch
    from play_rigs.rig_file import FrankaRigFile, load_real_rig
    from play_rigs.robot import load_robot

    rig = load_real_rig(options.rig)
    if not isinstance(rig, FrankaRigFile):
        raise BadInput(f"{options.rig}: kind: is not `franka`; home this gripper with its own driver")
    # The arm does not move, so any kernel will do.
    settings = rig.arm.model_copy(update={"require_real_time": False})
    with (
        Latch(rig.arm_name).sole_use(),
        FrankaLink(settings, load_robot(rig.robot), rig.supervision.watchdog_s) as link,
    ):
        print(f"The hand of the {rig.arm_name} opens {link.home_hand() * 1000:.1f} mm.")
    return 0
