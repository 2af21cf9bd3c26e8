"""A scripted `ArmLink`, which gets ahead of the gate by a set amount rather than by the wall clock."""

import threading
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import numpy as np
from motion.motion_world import CONFIG, KINEMATICS, ROBOT, observe, safety

from play_core.errors import PlayError
from play_core.files import read_yaml
from play_core.motion.arm import GatedArm
from play_core.sensing import Observation
from play_rigs.hardware.drive import HardwareDrive
from play_rigs.hardware.latch import Latch
from play_rigs.hardware.link import Mode, Reading
from play_rigs.hardware.settings import Supervision

SUPERVISION = Supervision(**read_yaml(CONFIG / "hardware.yaml")["supervision"])
ROWS_A_BEAT = 13


class ScriptedLink:
    """`on_row` may change anything, as the world would."""

    def __init__(self):
        self.target_rad = KINEMATICS.home_rad
        self.offset_rad = np.zeros(7)
        self.mode, self.row, self.ending, self.force_n = Mode.RESTING, 0, "", 0.0
        self.width_m = ROBOT.max_opening_m
        self.paths, self.force_limits_n, self.grips = [], [], []
        self.recoveries = 0
        self.is_lost = self.is_overruled = False
        self.on_row = lambda row: None
        self._lock = threading.RLock()

    def read(self):
        with self._lock:
            if self.is_lost:
                raise PlayError("the arm has been lost")
            return Reading(
                time.time(), self.target_rad + self.offset_rad, np.zeros(7), np.zeros(7), self.width_m,
                self.force_n, self.target_rad, self.mode, self.row, self.ending, self.is_overruled,
            )  # fmt: skip

    def start(self, path_rad, force_limit_n):
        with self._lock:
            assert self.mode is Mode.RESTING
            self.paths.append(path_rad)
            self.force_limits_n.append(force_limit_n)
            self.mode, self.row, self.ending, self.offset_rad = Mode.MOVING, 0, "", np.zeros(7)
            self.is_overruled = False

    def switch(self, path_rad):
        passed = slice(self.row + 3)
        if self.mode is not Mode.MOVING or not np.array_equal(path_rad[passed], self.paths[-1][passed]):
            return False
        self.paths[-1] = path_rad
        return True

    def keep_going(self):
        with self._lock:
            if self.mode is not Mode.MOVING:
                return
            path_rad = self.paths[-1]
            self.row = min(self.row + ROWS_A_BEAT, len(path_rad) - 1)
            self.target_rad = path_rad[self.row]
            if self.row == len(path_rad) - 1:
                self.mode = Mode.RESTING
        self.on_row(self.row)

    def brake(self):
        self.end(Mode.RESTING, "it was told to brake")

    def end(self, mode, ending):
        with self._lock:
            if self.mode is Mode.MOVING:
                self.mode, self.ending = mode, ending

    def grip(self, force_n):
        self.grips.append(force_n)

    def recover(self):
        self.recoveries += 1
        self.mode = Mode.RESTING


@contextmanager
def real_arm(name, link=None, user="a test", **changes):
    """A gated arm that has seen the table, and has not been enabled by this call."""
    link, latch, limits = link or ScriptedLink(), Latch(name, user), safety(**changes)
    with closing(HardwareDrive(link, latch, KINEMATICS, limits, SUPERVISION)) as drive:
        arm = GatedArm(drive, KINEMATICS, limits)
        arm.set_scene(Observation(observe().views, time.time()))
        yield SimpleNamespace(link=link, latch=latch, drive=drive, arm=arm)
