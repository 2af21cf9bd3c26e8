"""`stop`: halts every real arm. It takes no argument that could be wrong, and imports next to nothing."""

import argparse

from play_rigs.hardware.latch import known_latches, state_dir


def run(options: argparse.Namespace) -> int:
    latches = known_latches()
    for latch in latches:
        latch.halt("`stop` was run")
    for latch in latches:
        print(f"{latch.arm}: halted")
    if not latches:
        print(f"No arm has been enabled, by the records in {state_dir()}.")
    return 0
