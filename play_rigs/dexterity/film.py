"""Pictures of the hand at work."""

import mujoco
import numpy as np

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_rigs.dexterity.simulator import Simulator
from play_rigs.mujoco.renderer import Renderer

SIZE = (480, 360)
_FROM_M, _AT_M, _FOCAL_PX = np.array([0.12, -0.62, 0.3]), np.array([0.04, 0.0, 0.11]), 600.0


class Film:
    def __init__(self, model: mujoco.MjModel) -> None:
        ahead = (_AT_M - _FROM_M) / np.linalg.norm(_AT_M - _FROM_M)
        right = np.cross(ahead, (0, 0, 1)) / np.linalg.norm(ahead[:2])
        pose = np.vstack([np.column_stack([right, np.cross(ahead, right), ahead, _FROM_M]), (0, 0, 0, 1)])
        matrix = np.array([[_FOCAL_PX, 0, SIZE[0] / 2], [0, _FOCAL_PX, SIZE[1] / 2], [0, 0, 1]])
        self._renderer, self._camera = Renderer(model), Camera(*SIZE, matrix, pose)

    def picture(self, simulator: Simulator) -> Array:
        mujoco.mj_kinematics(simulator.model, simulator.data)
        self._renderer.update(simulator.data, fine=False)
        return self._renderer.colour(self._camera)

    def close(self) -> None:
        self._renderer.close()
