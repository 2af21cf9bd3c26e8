"""`enable`: a person's word that a real arm may move."""

import argparse

from play_nodes.terminal import command_name
from play_rigs.hardware.latch import NEVER_ENABLED, Latch
from play_rigs.rig_file import load_real_rig


def run(options: argparse.Namespace) -> int:
    latch = Latch(load_real_rig(options.rig).arm_name)
    reason = latch.reason()
    latch.enable()
    if reason and reason != NEVER_ENABLED:
        print(f"{latch.arm} was halted because {reason}.")
    print(f"{latch.arm} is enabled, and may move at any time. `{command_name()} stop` halts it.")
    return 0
