"""Pictures of the hand at work."""

import mujoco
import numpy as np

from play_core.geometry.poses import Array
from play_rigs.dexterity.simulator import Simulator
from play_rigs.mujoco.renderer import Renderer
from play_rigs.scene import SceneCamera

SIZE = (480, 360)
_CAMERA = SceneCamera(
    position_m=(0.12, -0.62, 0.3), look_at_m=(0.04, 0.0, 0.11), width=SIZE[0], height=SIZE[1], focal_px=600.0,
    centre_px=(SIZE[0] / 2, SIZE[1] / 2),
).calibrated(np.eye(4))  # fmt: skip


class Film:
    def __init__(self, model: mujoco.MjModel) -> None:
        self._renderer = Renderer(model)

    def picture(self, simulator: Simulator) -> Array:
        mujoco.mj_kinematics(simulator.model, simulator.data)
        self._renderer.update(simulator.data, fine=False)
        return self._renderer.colour(_CAMERA)

    def close(self) -> None:
        self._renderer.close()
