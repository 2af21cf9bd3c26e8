"""The MuJoCo rig as the trials need it: any start on one model, miscalibrated cameras, ink, and a push."""

from collections.abc import Mapping
from dataclasses import replace

import mujoco
import numpy as np

from play_core.geometry.poses import Array, invert, make_pose, position_of, transform
from play_core.sensing import Observation
from play_rigs.mujoco.ink import Ink
from play_rigs.mujoco.model import TIMESTEP_S, body_name, relight, sole_name
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.pushing import Push, Pusher
from play_rigs.robot import Robot
from play_rigs.simulated_arm import pose_of
from play_rigs.streams import Streams
from play_rigs.trials.starts import Start, Viewing
from play_rigs.trials.tasks import TrialTask

_DEMO_RATE_HZ = 15
_STEPS_A_CHECK = 5
_STORE_M = -20.0
_INK = (0.08, 0.12, 0.5)
_WIPING_N = 2.0
_WIPING_M_S = 0.005
_TOUCHING_M = 0.001


class TrialRig(MujocoRig):
    """Holds all of a task's things. Those that a start leaves out float far below the floor.

    Attributes:
        ink: The scribble, if there is one.
        farthest_m: The most that the fingertips have been from where they began.
    """

    def __init__(self, task: TrialTask, robot: Robot) -> None:
        self._task, self._start = task, Start({})
        self._errors: Mapping[str, Array] = {}
        self._pusher: Pusher | None = None
        self._home_m: Array | None = None
        self.ink: Ink | None = None
        self.farthest_m, self._ticks_run = 0.0, 0
        super().__init__(task.scene, robot, streams=Streams(state_rate_hz=_DEMO_RATE_HZ))

    @property
    def pushed_share(self) -> float:
        return self._pusher.share if self._pusher else 0.0

    def begin(self, start: Start, viewing: Viewing, push: Push | None = None) -> None:
        """Forget all that went before, and set that start up."""
        self.on_state = self.on_frames = self._pusher = self._home_m = self.ink = None
        self._start, self._errors = start, viewing.camera_errors
        relight(
            self._model, self._scene.model_copy(update={"ambient": viewing.ambient, "lights": viewing.lights})
        )
        for name, furniture in self._task.scene_with(start.shelf_shift_m).furniture.items():
            self._model.body(body_name(name)).pos = position_of(furniture.base_from_body)
        if len(start.scribble_m):
            self.ink = Ink(self._model, body_name(self._task.target), start.scribble_m, _INK)
        self.reset(viewing.noise_seed)
        self.farthest_m, self._ticks_run = 0.0, 0
        self._pusher, self._home_m = (
            Pusher(self, push) if push else None,
            position_of(self._servo.base_from_tcp()),
        )

    def _first_layout(self, rng: np.random.Generator) -> Mapping[str, Array]:
        stored = {}
        for index, name in enumerate(self._scene.things):
            if name not in self._start.poses:
                stored[name] = make_pose((index, 0, _STORE_M))
                root = self._model.body(body_name(name)).id
                for body in np.flatnonzero(self._model.body_rootid == root):
                    self._data.xfrc_applied[body, :3] = -self._model.body_mass[body] * self._model.opt.gravity
        return {**stored, **self._start.poses}

    def observe(self) -> Observation:
        seen, views = super().observe(), {}
        for name, view in seen.views.items():
            reported = view.camera.base_from_camera @ self._errors.get(name, np.eye(4))
            views[name] = replace(view, camera=replace(view.camera, base_from_camera=reported))
        return replace(seen, views=views)

    def _advance(
        self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array, frames_due: bool
    ) -> None:
        for torques_nm in self._servo.feedforward_nm(positions_rad, velocities_rad_s, accelerations_rad_s2):
            self._servo.step(torques_nm, self._follow_step)

    def _follow_step(self) -> None:
        self._ticks_run += 1
        if self._home_m is None:
            return
        tips_m = None if self._ticks_run % _STEPS_A_CHECK else position_of(self._servo.base_from_tcp())
        if self._pusher:
            self._pusher.advance(TIMESTEP_S, tips_m)
        if tips_m is not None:
            self.farthest_m = max(self.farthest_m, float(np.linalg.norm(tips_m - self._home_m)))
            if self.ink:
                self._rub(self.ink)

    def _rub(self, ink: Ink) -> None:
        """Rub out the dashes that the sole covers and touches, if it is sliding and pressed on the board."""
        model, data = self._model, self._data
        sole, board = model.geom(sole_name(self._task.grasped)), data.body(body_name(self._task.target))
        geoms = data.contact.geom
        on_board = (geoms == sole.id).any(axis=1) & (model.geom_bodyid[geoms] == board.id).any(axis=1)
        if not on_board.any():
            return
        force_n, wrench = 0.0, np.empty(6)
        for contact in np.flatnonzero(on_board):
            mujoco.mj_contactForce(model, data, contact, wrench)
            force_n += wrench[0]
        pad_m_s, board_m_s = (
            data.joint(body_name(name)).qvel[:2] for name in (self._task.grasped, self._task.target)
        )
        if force_n < _WIPING_N or np.linalg.norm(pad_m_s - board_m_s) < _WIPING_M_S:
            return
        placed = data.geom(sole.id)
        sole_from_board = invert(pose_of(placed)) @ pose_of(board)
        beyond_m = np.abs(transform(sole_from_board, ink.centres_m)) - sole.size
        ink.rub_out((beyond_m <= (0, 0, _TOUCHING_M)).all(axis=1))
