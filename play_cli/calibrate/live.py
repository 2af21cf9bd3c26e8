"""Collects captures while a person guides the arm. Nothing here moves it, but for the fingers at a key."""

import shlex
import sys
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from play_cli.keys import ENTER, EndOfInput, Keys
from play_core.calibration.board import Board
from play_core.calibration.folder import CaptureFolder, Notes
from play_core.calibration.session import WANTED_CAPTURES, Collector
from play_core.errors import PlayError
from play_nodes.outside.rig import open_real_rig
from play_rigs.rig_file import RealRigFile

_TICK_S = 0.05
_PATIENCE_S = 900.0
_SET_UP = {
    "base": "Hold the board between the fingers, facing the camera, and press g to grip it (o opens).",
    "tcp": "Fix the board to the table, where the camera on the hand can see it.",
}


def collect(rig: RealRigFile, name: str, board: Board, out: Path) -> CaptureFolder:
    """The captures, which are saved beside `out` as they are taken."""
    notes = Notes(camera=name, board=str(board), mount=rig.cameras[name].mount, poses_of="tcp")
    # Only this camera, so that one that is unplugged does not stand in the way.
    rig = rig.model_copy(update={"cameras": {name: rig.cameras[name]}})
    with open_real_rig(rig, f"calibrate {name}", placed=False) as real, Keys() as keys:
        lens = real.cameras.raw(name)[1]

        def begin() -> Collector:
            taken = f"{datetime.now().astimezone():%Y%m%d_%H%M%S_%f}"[:-3]
            folder = CaptureFolder(out.with_name(f"{name}_captures_{taken}"), notes, board, lens, [])
            return Collector(folder, real, lambda: real.cameras.raw(name)[::2])

        _say(
            f"{_SET_UP[rig.cameras[name].mount]}\n"
            "Guide the arm by hand, and let it rest for a second at each pose. "
            f"About {WANTED_CAPTURES} are needed.\nEnter ends early."
        )
        return guide(begin, keys.poll, real.grip_by_hand, rig.safety.grasp_force_n, out)


def guide(
    begin: Callable[[], Collector],
    poll: Callable[[float], str | None],
    grip: Callable[[float | None], None],
    force_n: float,
    out: Path,
) -> CaptureFolder:
    """Until the poses suffice, or Enter. Without a keyboard, it goes on without keys."""
    collector, shown, deadline_s = begin(), "", time.monotonic() + _PATIENCE_S
    try:
        while collector.lacking:
            try:
                key = poll(_TICK_S)
            except EndOfInput:
                key = None
                time.sleep(_TICK_S)
            if key == ENTER:
                break
            if key in ("g", "o"):
                grip(force_n if key == "g" else None)
                if collector.folder.captures and collector.folder.notes.mount == "base":
                    _say(f"The board may have moved; starting again. {collector.folder.path} is kept.")
                    collector = begin()
            waiting_for = collector.step()
            if waiting_for is None:
                deadline_s = time.monotonic() + _PATIENCE_S
                bell = "\a" * sys.stderr.isatty()
                hint = collector.lacking or "that is enough"
                _say(f"{bell}Capture {len(collector.folder.captures)}: {hint}.")
            elif time.monotonic() > deadline_s:
                raise PlayError(f"no capture for {_PATIENCE_S / 60:g} minutes: {waiting_for}")
            elif waiting_for != shown:
                _say(f"  {waiting_for}", passing=True)
            shown = waiting_for or ""
    except (KeyboardInterrupt, PlayError, OSError):
        _say("", passing=True)
        if collector.folder.captures:
            again = shlex.join(["robot-play", "calibrate", str(collector.folder.path), "--out", str(out)])
            _say(f"The captures so far are saved. To solve them: {again}")
        raise
    if not collector.folder.captures:
        _say("", passing=True)
        raise PlayError(f"no capture was taken; check that the camera sees a '{collector.folder.board}'")
    _say(f"The captures are in {collector.folder.path}.")
    return collector.folder


def _say(text: str, passing: bool = False) -> None:
    """On a terminal, a passing line is overwritten by the next."""
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="" if passing else "\n", file=sys.stderr, flush=True)
    elif text:
        print(text, file=sys.stderr, flush=True)
