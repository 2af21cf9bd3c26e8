"""A rig that stands where a real one would, and a clumsy person who guides it and presses keys."""

from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np
from motion.motion_world import KINEMATICS, ROBOT, safety
from ros_arm.stand_in_world import until
from scipy.spatial.transform import Rotation, Slerp

from play_cli.keys import SPACE, EndOfInput, Keys
from play_cli.teach.lesson import Lesson
from play_cli.teach.person import Person
from play_core.errors import Halted
from play_core.facts import Fact
from play_core.geometry.poses import make_pose, position_of, rotation_of
from play_core.motion.drive import JointBlock
from play_core.sensing import Observation
from play_core.settings import load_settings
from play_core.teaching.descriptions import described
from play_core.teaching.draft import Draft
from play_core.teaching.teleoperation import Teleoperation
from play_rigs.hardware.latch import Latch

TICK_S = 0.05
SHELVE = described("Shelve it.", [Fact("pineapple", "table")], [Fact("pineapple", "shelf")], "test")


class Bench:
    """What `teach` uses of a RealRig, over a drive whose clock moves only when it is told to."""

    robot, kinematics = ROBOT, KINEMATICS

    def __init__(self, drive, observe):
        self.drive, self._observe = drive, observe
        self.latch = Latch("the bench", "teach")
        self.target_rad = KINEMATICS.home_rad
        self.blocks = 0
        self.is_idle = True
        self.wanted_grips = deque()

    def guide(self, positions_rad, period_s=TICK_S):
        velocities_rad_s = (positions_rad - self.target_rad) / period_s
        self.drive.follow(JointBlock(period_s, positions_rad[None], velocities_rad_s[None]))
        self.target_rad = positions_rad

    def state(self):
        if self.is_idle:
            self.guide(self.target_rad)
        return self.drive.state()

    def observe(self):
        self.guide(self.target_rad, 0.75)
        return Observation(self._observe().views, self.drive.state().stamp_s)

    def follow(self, block):
        self._check_enabled()
        self.blocks += 1
        self.target_rad = block.positions_rad[-1]
        return self.drive.follow(block)

    def grip(self, force_n):
        self._check_enabled()
        return self.drive.grip(force_n)

    def grip_by_hand(self, force_n):
        self.wanted_grips.append(force_n)

    def _check_enabled(self):
        if reason := self.latch.take():
            raise Halted(reason)


def above(pose, height_m):
    return make_pose([0, 0, height_m - pose[2, 3]]) @ pose


def clumsy_path(corners, rng, speed_m_s, tremor_m, pause_s):
    """Poses a tick apart: straight lines with a pause at each corner, shaken at 1 to 9 Hz."""
    corners = np.array(corners)
    moves_s = 0.3 + np.linalg.norm(np.diff(position_of(corners), axis=0), axis=1) / speed_m_s
    starts_s = np.cumsum(np.append(0.0, moves_s + pause_s * rng.uniform(0.5, 1.5, len(moves_s))))
    times_s = np.arange(0, starts_s[-1], TICK_S)
    phases = np.clip((times_s[:, None] - starts_s[:-1]) / moves_s, 0, 1)
    places = (phases**2 * (3 - 2 * phases)).sum(axis=1)
    positions_m = np.column_stack([np.interp(places, range(len(corners)), x) for x in position_of(corners).T])
    waves = np.sin(2 * np.pi * (times_s[:, None, None] * rng.uniform(1, 9, (6, 4)) + rng.random((6, 4))))
    shake_m = tremor_m * waves.sum(axis=2) / np.sqrt(2)
    turns = Rotation.from_rotvec(shake_m[:, 3:] / 0.2) * Slerp(range(len(corners)), rotation_of(corners))(
        places
    )
    return make_pose(positions_m + shake_m[:, :3], turns)


def showing(bench, grasp, release, *, seed=0, speed_m_s=0.3, tremor_m=0.0, pause_s=0.1, height_m=0.31):
    """The keys of a pick-and-place that is started just above the object, and stopped at the release."""
    rng = np.random.default_rng(seed)

    def move(*corners):
        poses = clumsy_path(
            [KINEMATICS.tcp_pose(bench.target_rad), *corners], rng, speed_m_s, tremor_m, pause_s
        )
        return KINEMATICS.solve_path(bench.target_rad, poses)

    def guided(*corners):
        for positions_rad in move(*corners):
            bench.guide(positions_rad, TICK_S * rng.uniform(0.8, 1.2))
            yield None

    def gripped():
        yield "g"
        until(lambda: bench.wanted_grips)
        bench.drive.grip(bench.wanted_grips.popleft())
        yield None

    for _ in guided(above(grasp, height_m), above(grasp, grasp[2, 3] + 0.06)):
        pass
    yield SPACE
    bench.is_idle = False
    yield from guided(grasp)
    yield from gripped()
    yield from guided(above(grasp, height_m), above(release, height_m), release)
    yield from gripped()
    bench.is_idle = True
    yield SPACE


class ScriptedKeys(Keys):
    """A script's strings answer questions, and its functions are called before the next answer.

    Its iterators give a key, or None, each time one is polled for. Only they do so while the arm is enabled.
    """

    def __init__(self, bench, *script):
        super().__init__()
        self.is_terminal, self._bench, self._script, self._polls = False, bench, deque(script), count()

    def poll(self, timeout_s=0.0):
        assert next(self._polls) < 100_000, "the script waits for something that does not happen"
        while self._script and isinstance(self._script[0], Iterator):
            try:
                return next(self._script[0])
            except StopIteration:
                self._script.popleft()
        if self._bench.latch.reason() is None:
            return None
        if not self._script:
            raise EndOfInput
        if isinstance(step := self._script.popleft(), str):
            return step
        step()
        return None


def lesson(bench, tasks, *script, name="shelve", task=SHELVE):
    person = Person(ScriptedKeys(bench, *script), countdown_s=0)
    perception = load_settings().perception
    return Lesson(bench, safety(), perception, Teleoperation(), 60, task, Draft(tasks, name), person)
