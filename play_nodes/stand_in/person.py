"""A scripted person who guides the arm. An act gives one `Hold` for each period."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from scipy.interpolate import CubicSpline

from play_core.errors import BadInput, PlayError
from play_core.geometry.poses import Array
from play_core.motion.rates import PERIOD_S
from play_core.motion.strokes import gripper_changes
from play_nodes.stand_in.body import Body
from play_rigs.demonstrator.script import choose_grasp_and_release, random_start
from play_rigs.demonstrator.strokes import pick_and_place
from play_rigs.kinematics import UrdfKinematics
from play_rigs.mujoco.board import board_for
from play_rigs.mujoco.board_poses import board_poses
from play_rigs.referee import Referee
from play_rigs.scene import Scene

_GRASP_N = 30.0
_GRIP_S = 1.2
_BOARD_POSES = 25
_REACH_RAD_S = 1.0
_LEAST_REACH_S = 0.4
_TRIES = 100


@dataclass(frozen=True, eq=False)
class Hold:
    """Where the person has the arm. If `is_carried`, it passes through whatever is in its way."""

    positions_rad: Array
    velocities_rad_s: Array
    is_carried: bool = False


Act = Iterator[Hold]


class Person:
    """Each method that gives an act raises at once if it cannot be done.

    Attributes:
        board: The camera that a calibration board is being shown to.
    """

    def __init__(self, scene: Scene, body: Body, kinematics: UrdfKinematics, seed: int) -> None:
        self._scene, self._body, self._kinematics = scene, body, kinematics
        self._rng = np.random.default_rng(seed)
        self.board: str | None = None

    def push(self, offsets_rad: Array) -> Act:
        here_rad = self._body.state().positions_rad
        return _reach(here_rad, here_rad + offsets_rad)

    def lay_out(self, task: str | None) -> None:
        """Put the arm at home and things in new places, in which the task can be done."""
        if task is None:
            self._body.reset(int(self._rng.integers(2**31)))
            return
        script = self._scene.tasks[self._known_task(task)]
        for _ in range(_TRIES):
            poses = random_start(self._scene, script, self._rng)
            if choose_grasp_and_release(self._scene, script.gives[0], poses, self._rng):
                self._body.arrange(poses)
                return
        raise PlayError(f"{task}: no layout leaves room for the hand")

    def demonstrate(self, task: str) -> Act:
        """The scripted demonstrator's motion, from home to home, with things where they are now."""
        scene, kinematics, referee = self._scene, self._kinematics, Referee(self._scene, self._body)
        script, fix = scene.tasks[self._known_task(task)], f"lay the scene out with `--act tidy {task}`"
        for fact in script.needs:
            if not referee.holds(fact):
                raise PlayError(f"{task} needs [{fact.thing}, {fact.place}], which does not hold; {fix}")
        poses = {name: thing.base_from_body for name, thing in self._body.truth().items()}
        home_rad = kinematics.home_rad
        for _ in range(3):
            if chosen := choose_grasp_and_release(scene, script.gives[0], poses, self._rng):
                chunk = pick_and_place(
                    kinematics.tcp_pose(home_rad), *chosen, scene.carry_height_m, np.empty((0, 3))
                )
                rows_rad = kinematics.solve_path(home_rad, chunk.base_from_tcp)
                if len(rows_rad) == len(chunk.times_s):
                    return self._carry_out(chunk.times_s, rows_rad, list(gripper_changes(chunk, False)))
        raise PlayError(f"{task}: there is no room for the hand; {fix}")

    def show_board(self, camera: str, rest_s: float, is_wanted: Callable[[], bool]) -> Act:
        """Rest in one good pose after another for as long as that is wanted, and then go home."""
        if camera not in self._scene.cameras:
            raise BadInput(f"--act board: give one of the cameras {', '.join(self._scene.cameras)}")
        mounted = board_for(self._scene, camera)
        poses_rad = board_poses(self._scene, camera, mounted, self._kinematics, _BOARD_POSES)

        def act() -> Act:
            here_rad = self._body.state().positions_rad
            if mounted.mount == "tcp":
                yield from self._grip(here_rad, True)
            self.board = camera
            for pose_rad in cycle(poses_rad):
                if not is_wanted():
                    break
                yield from _reach(here_rad, pose_rad, is_carried=True)
                yield from (hold for hold in _rest(pose_rad, rest_s, is_carried=True) if is_wanted())
                here_rad = pose_rad
            self.board = None
            yield from _reach(here_rad, self._kinematics.home_rad, is_carried=True)
            yield from self._grip(self._kinematics.home_rad, False)

        return act()

    def _carry_out(self, times_s: Array, rows_rad: Array, grips: list[int]) -> Act:
        state = self._body.state()
        if state.gripper_width_m < 0.9 * self._kinematics.max_opening_m:
            yield from self._grip(state.positions_rad, False)
        yield from _reach(state.positions_rad, rows_rad[0])
        for first, last in zip([0, *grips], [*grips, len(times_s) - 1], strict=True):
            stroke = CubicSpline(times_s[first : last + 1], rows_rad[first : last + 1], bc_type="clamped")
            for time_s in np.arange(times_s[first], times_s[last], PERIOD_S):
                yield Hold(stroke(time_s), stroke(time_s, 1))
            if last in grips:
                yield from self._grip(rows_rad[last], last == grips[0])
        yield from _reach(rows_rad[-1], self._kinematics.home_rad)

    def _grip(self, positions_rad: Array, is_grasping: bool) -> Act:
        self._body.drive_fingers(_GRASP_N if is_grasping else None)
        yield from _rest(positions_rad, _GRIP_S)

    def _known_task(self, task: str) -> str:
        if task not in self._scene.tasks:
            raise BadInput(
                f"--act: {task} is unknown; give board, tidy or one of: {', '.join(self._scene.tasks)}"
            )
        return task


def _reach(start_rad: Array, end_rad: Array, is_carried: bool = False) -> Act:
    """A minimum-jerk stroke."""
    way_rad = end_rad - start_rad
    periods = round((_LEAST_REACH_S + np.abs(way_rad).max() / _REACH_RAD_S) / PERIOD_S)
    for phase in np.linspace(0, 1, periods + 1)[1:]:
        share, rate = phase**3 * (10 - 15 * phase + 6 * phase**2), 30 * (phase * (1 - phase)) ** 2
        yield Hold(start_rad + share * way_rad, rate * way_rad / (periods * PERIOD_S), is_carried)


def _rest(positions_rad: Array, duration_s: float, is_carried: bool = False) -> Act:
    for _ in range(round(duration_s / PERIOD_S)):
        yield Hold(positions_rad, np.zeros_like(positions_rad), is_carried)
