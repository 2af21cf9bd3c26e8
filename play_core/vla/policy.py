"""Turns a server's actions into chunks for the gate, in the conventions of openpi's DROID policies."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from play_core.demos.task import Tasks
from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.motion.kinematics import Kinematics
from play_core.policy import VLA, Option, Proposal
from play_core.sensing import ArmState, Observation
from play_core.vla.client import Client, NoActions
from play_core.vla.settings import VlaSettings

# Beyond these, the server surely means the other kind of action.
_MOST_VELOCITY, _MOST_JUMP_RAD = 1.5, 0.5
_STILL_RAD, _STILL_CHUNKS = 0.01, 4


class VlaPolicy:
    """Implements `Policy`. The arm rests while the server thinks. `on_outage` hears once why it is lost.

    A VLA never says that it is done, so it ends after `most_steps`, or when it keeps still.
    """

    def __init__(
        self,
        settings: VlaSettings,
        tasks: Tasks,
        kinematics: Kinematics,
        state: Callable[[], ArmState],
        on_outage: Callable[[str], None],
    ) -> None:
        self._settings, self._tasks, self._kinematics = settings, tasks, kinematics
        self._client, self._state, self._on_outage = Client(settings), state, on_outage
        self._is_lost = False

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        self._prompt, self._steps, self._still, self._grasping = self._tasks[task].instruction, 0, 0, False
        # One that has lain idle since the last attempt may be dead.
        self._client.close()
        proposal = self._next(scene, self._state())
        return Proposal(proposal.options, {VLA: proposal.setback} if proposal.setback else {})

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        assert taken is not None
        ran = self._offered[taken].chunk
        self._steps, self._grasping = self._steps + len(ran.times_s) - 1, bool(ran.grasping[-1])
        return self._next(scene, state)

    def _next(self, scene: Observation, state: ArmState) -> Proposal:
        settings, joints = self._settings, len(state.positions_rad)
        closed = np.clip(1 - state.gripper_width_m / self._kinematics.max_opening_m, 0, 1)
        observation = {
            **{
                key: _padded(scene.views[name].rgb, settings.image_px)
                for key, name in settings.pictures.items()
            },
            "observation/joint_position": state.positions_rad,
            "observation/gripper_position": np.array([closed]),
            "prompt": self._prompt,
        }
        try:
            actions = self._client.actions(observation, joints + 1)[: settings.horizon]
            path_rad = _path_rad(settings, state.positions_rad, actions[:, :joints])
        except NoActions as error:
            if not self._is_lost:
                self._on_outage(str(error))
            self._is_lost = True
            return Proposal(setback=str(error))
        self._is_lost, grasping = False, np.append(self._grasping, actions[:, joints] > 0.5)
        is_still = np.ptp(path_rad, axis=0).max() < _STILL_RAD and (grasping == self._grasping).all()
        self._still = (self._still + 1) * is_still
        is_last = self._still >= _STILL_CHUNKS or self._steps + len(actions) >= settings.most_steps
        # The gate does not know what a grasp picks up, and checks only what is between the fingers.
        loads_m = (np.empty((0, 3)),) * int(np.sum(grasping[1:] & ~grasping[:-1]))
        whole = Chunk(
            np.arange(len(path_rad)) / settings.rate_hz,
            self._kinematics.tcp_pose(path_rad),
            grasping,
            loads_m,
        )
        # If the gate refuses all of it, a part may do, and the policy may then think again.
        chunks = [
            whole.until(knot) for knot in dict.fromkeys(-(-len(actions) // parts) for parts in (1, 2, 4))
        ]
        self._offered = [
            Option(VLA, one, one.base_from_tcp[-1:], 0.0, None if is_last else len(one.times_s) - 1)
            for one in chunks
        ]
        return Proposal(self._offered)


def _path_rad(settings: VlaSettings, start_rad: Array, actions: Array) -> Array:
    """From the start on. Raises NoActions."""
    if settings.actions == "joint_velocity":
        if (most := np.abs(actions).max()) > _MOST_VELOCITY:
            raise NoActions(f"vla.actions: is joint_velocity, and the server gave {most:.2g}, far over 1")
        actions = start_rad + settings.step_rad * actions.clip(-1, 1).cumsum(axis=0)
    path_rad = np.vstack([start_rad, actions])
    if (most := np.abs(np.diff(path_rad, axis=0)).max()) > _MOST_JUMP_RAD:
        raise NoActions(f"vla.actions: is joint_position, and the server gave a jump of {most:.2g} rad")
    return path_rad


def _padded(rgb: Array, side_px: int) -> Array:
    """Shrunk into the middle of a black square."""
    height, width = (max(round(side * side_px / max(rgb.shape[:2])), 1) for side in rgb.shape[:2])
    square, top, left = (
        np.zeros((side_px, side_px, 3), np.uint8),
        (side_px - height) // 2,
        (side_px - width) // 2,
    )
    square[top : top + height, left : left + width] = cv2.resize(
        rgb, (width, height), interpolation=cv2.INTER_AREA
    )
    return square
