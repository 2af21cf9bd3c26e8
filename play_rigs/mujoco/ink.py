"""Marker ink on a whiteboard, as flat dashes that are only drawn, and that can be rubbed out one by one."""

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, wxyz_of

DASHES = 120
_WIDTH_M = 0.0045
_THICKNESS_M = 0.0003


def add_ink(board: mujoco.MjsBody, group: int) -> None:
    """Dashes that do not show until they are drawn."""
    for index in range(DASHES):
        # MuJoCo would never again read the pose of a geom compiled in its body's own frame.
        board.add_geom(
            name=f"{board.name}/ink{index}",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=[_THICKNESS_M] * 3,
            pos=[_THICKNESS_M, 0, 0],
            quat=[1, 0, 0, 1],
            rgba=[0, 0, 0, 0],
            contype=0,
            conaffinity=0,
            density=0,
            group=group,
        )


class Ink:
    """A line through `DASHES + 1` points (x, y, z) of the board's frame.

    Attributes:
        centres_m: Of each dash, in the board's frame.
    """

    def __init__(self, model: mujoco.MjModel, board: str, line_m: Array, colour: tuple[float, ...]) -> None:
        self._model = model
        self._geoms = np.array([model.geom(f"{board}/ink{index}").id for index in range(DASHES)])
        steps_m = np.diff(line_m, axis=0)
        self._lengths_m = np.linalg.norm(steps_m, axis=1)
        self.centres_m = line_m[:-1] + steps_m / 2
        headings = Rotation.from_rotvec(np.outer(np.arctan2(steps_m[:, 1], steps_m[:, 0]), (0, 0, 1)))
        model.geom_pos[self._geoms], model.geom_quat[self._geoms] = self.centres_m, wxyz_of(headings)
        model.geom_size[self._geoms] = 0, _WIDTH_M / 2, _THICKNESS_M
        model.geom_size[self._geoms, 0] = self._lengths_m / 2 + _WIDTH_M / 4
        model.geom_rgba[self._geoms] = *colour, 1

    def rub_out(self, dashes: Array) -> None:
        self._model.geom_rgba[self._geoms[dashes], 3] = 0

    @property
    def wiped_share(self) -> float:
        return float(np.average(self._model.geom_rgba[self._geoms, 3] == 0, weights=self._lengths_m))
