"""The hand, one part and a tracker, a control period at a time."""

from functools import cached_property

import cv2
import mujoco
import numpy as np

from play_core.dexterity.hand import PERIOD_S, Hand
from play_core.dexterity.settings import DexterousSettings
from play_core.geometry.poses import Array, rotation_of, wxyz_of
from play_rigs.dexterity.model import FIXTURE_BODY, GOAL_BODY, PART_BODY, TIMESTEP_S, build_model
from play_rigs.dexterity.parts import Part


class Simulator:
    """A policy may know `joints` and `seen`. The rest is the truth, for rewards and the referee.

    Attributes:
        seen: The part's pose one period ago, with noise and with a bias that lasts the episode.
    """

    def __init__(self, hand: Hand, part: Part, settings: DexterousSettings, is_drawn: bool = False) -> None:
        self.part, self._hand, self._settings = part, hand, settings
        self.model = model = build_model(hand, part, is_drawn)
        self.data = mujoco.MjData(model)
        self._rows = np.array([model.joint(name).qposadr[0] for name in hand.joint_names])
        self._body, self._tips = model.body(PART_BODY).id, [model.body(name).id for name in hand.tip_links]

    def reset(self, wrist: Array, part: Array, rng: np.random.Generator) -> None:
        """With the hand open."""
        model, data, self._rng = self.model, self.data, rng
        mujoco.mj_resetData(model, data)
        joints = np.append(wrist, [own[0] for own in self._hand.postures_rad.values()])
        data.qpos[self._rows] = data.ctrl[:] = data.act[:] = joints
        data.joint(PART_BODY).qpos = [*part[:3, 3], *wxyz_of(rotation_of(part))]
        mujoco.mj_forward(model, data)
        self._bias_m = rng.normal(0, self._settings.pose_bias_m, 3)
        self._look()

    def step(self, targets: Array) -> None:
        self._look()
        self.data.ctrl[:] = targets
        mujoco.mj_step(self.model, self.data, round(PERIOD_S / TIMESTEP_S))
        mujoco.mj_kinematics(self.model, self.data)

    def show_goal(self, pose: Array) -> None:
        row = self.model.body(GOAL_BODY).mocapid
        self.data.mocap_pos[row], self.data.mocap_quat[row] = pose[:3, 3], wxyz_of(rotation_of(pose))

    @property
    def joints(self) -> Array:
        return np.asarray(self.data.qpos[self._rows])

    @property
    def pose(self) -> Array:
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = self.data.xmat[self._body].reshape(3, 3), self.data.xpos[self._body]
        return pose

    @property
    def is_unstable(self) -> bool:
        return bool(self.data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number)

    def touching(self) -> set[int]:
        """The fingers that touch the part, by their places in `tip_links`; and -1 for anything else."""
        pairs = self.model.geom_bodyid[self.data.contact.geom].tolist()
        return {self._fingers.get(a + b - self._body, -1) for a, b in pairs if self._body in (a, b)}

    def overlap_m(self) -> float:
        """How far the part is inside its fixture."""
        is_own = np.isin(
            self.model.geom_bodyid[self.data.contact.geom], (self._body, self.model.body(FIXTURE_BODY).id)
        ).all(axis=1)
        return -float(self.data.contact.dist[is_own].min(initial=0))

    @cached_property
    def _fingers(self) -> dict[int, int]:
        fingers, parents = {}, self.model.body_parentid
        for number, tip in enumerate(self._tips):
            body = tip
            while parents[body]:
                fingers[body], body = number, parents[body]
        return fingers

    def _look(self) -> None:
        self.seen, noise = self.pose, self._rng.normal(size=6)
        self.seen[:3, 3] += self._bias_m + self._settings.pose_noise_m * noise[:3]
        self.seen[:3, :3] = cv2.Rodrigues(self._settings.pose_noise_rad * noise[3:])[0] @ self.seen[:3, :3]
