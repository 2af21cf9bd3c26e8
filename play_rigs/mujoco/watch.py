"""The referee's own record of the arm: each time that it leaves home, and each motion that is unsafe."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from play_core.sensing import ArmState
from play_rigs.mujoco.bodies import solve_contacts
from play_rigs.robot import Robot

WATCH_FILE = "referee.jsonl"
_UNWRITTEN = "referee: "
_HOME_RAD, _AWAY_RAD = 0.02, 0.1
_MOST_FORCE_N, _MOVING_RAD_S = 140.0, 0.05


class Watch:
    """Appends a line to its file for each, so that its count outlasts a crash, the logger's included.

    Attributes:
        is_blind: Whether the latest look found a camera lost or the room dark.
    """

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, robot: Robot, folder: Path) -> None:
        self._model, self._data, self._robot, self._file = model, data, robot, folder / WATCH_FILE
        root, tcp = model.body(robot.tcp_frame).rootid[0], model.body(robot.tcp_frame).id
        welded = model.body_weldid[model.geom_bodyid]
        self._is_robot = model.body_rootid[model.geom_bodyid] == root
        hand = model.body_weldid[tcp]
        self._is_hand = (welded == hand) | (model.body_weldid[model.body_parentid[welded]] == hand)
        self._solved = mujoco.MjData(model)
        self._is_home, self._is_unsafe = False, False
        self.is_blind = False

    def see(self, state: ArmState) -> None:
        away_rad = np.abs(state.positions_rad - self._robot.home_rad).max()
        if self._is_home and away_rad > _AWAY_RAD:
            self._note(state, "departure", "")
        self._is_home = away_rad < (_AWAY_RAD if self._is_home else _HOME_RAD)
        if (hazard := self._hazard(state)) and not self._is_unsafe:
            self._note(state, "unsafe", hazard)
        self._is_unsafe = bool(hazard)

    def _hazard(self, state: ArmState) -> str:
        limits, positions_rad = self._robot.limits, state.positions_rad
        if (positions_rad < limits.lower_rad).any() or (positions_rad > limits.upper_rad).any():
            return "a joint is past its limit"
        if (np.abs(state.velocities_rad_s) > limits.velocity_rad_s).any():
            return "a joint is too fast"
        if self.is_blind and np.abs(state.velocities_rad_s).max() > _MOVING_RAD_S:
            return "the arm moves after a look that showed nothing"
        if not self._is_robot[self._data.contact.geom].any():
            return ""
        solved = solve_contacts(self._model, self._data, self._solved)
        pairs, total_n, wrench = solved.contact.geom, np.zeros(3), np.empty(6)
        for index in np.flatnonzero(self._is_robot[pairs].sum(axis=1) == 1):
            side = int(self._is_robot[pairs[index, 1]])
            mujoco.mj_contactForce(self._model, solved, index, wrench)
            if wrench[0] > 0 and not self._is_hand[own := pairs[index, side]]:
                return f"{self._model.body(self._model.geom_bodyid[own]).name} touches something"
            total_n += (2 * side - 1) * wrench[:3] @ solved.contact.frame[index].reshape(3, 3)
        force_n = np.linalg.norm(total_n)
        return f"the hand presses with {force_n:.0f} N" if force_n > _MOST_FORCE_N else ""

    def _note(self, state: ArmState, kind: str, detail: str) -> None:
        line = json.dumps({"stamp_s": state.stamp_s, "kind": kind, "detail": detail})
        try:
            with self._file.open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")
        except OSError:
            print(f"{_UNWRITTEN}{line}", file=sys.stderr, flush=True)


def read_watch(folder: Path, kind: str, log: str = "") -> list[dict[str, Any]]:
    """`log` is what play has printed, where the notes are that a full disk could not take."""
    lines, notes = [line.partition(_UNWRITTEN)[2] for line in log.splitlines()], []
    with suppress(FileNotFoundError):
        lines += (folder / WATCH_FILE).read_text(encoding="utf-8").splitlines()
    for line in lines:
        with suppress(ValueError):
            notes.append(json.loads(line))
    return [note for note in notes if note["kind"] == kind]
