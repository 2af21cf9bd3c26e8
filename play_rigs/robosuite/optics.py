"""Calibrated RGB-D views from robosuite's renderer. Runs in robosuite's environment."""

from typing import Any

import numpy as np
from robosuite.utils.binding_utils import MjRenderContextOffscreen
from robosuite.utils.camera_utils import get_camera_extrinsic_matrix, get_real_depth_map
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, invert, transform, wxyz_of
from play_rigs.robosuite.wire import pack

_WIDTH, _HEIGHT = 640, 480
_CAMERAS = {"left": "frontview", "right": "sideview", "wrist": "robot0_eye_in_hand"}
# In the base frame. Every start and both pegs are in view, and neither peg stands before the nut.
_POSITIONS_M = {"left": (0.98, 0.5, 0.5), "right": (0.92, -0.45, 0.5)}
_LOOK_AT_M = (0.6, 0.06, -0.08)
_FIELD_OF_VIEW_DEGREES = 45.0


class Optics:
    """Two of the arena's cameras, moved to face the workspace, and the Panda's own on its hand."""

    def __init__(self, sim: Any, world_from_base: Array) -> None:
        self._sim, self._base_from_world = sim, invert(world_from_base)
        model = sim.model
        for name, position_m in _POSITIONS_M.items():
            camera = model.camera_name2id(_CAMERAS[name])
            eye_m, target_m = transform(world_from_base, np.array([position_m, _LOOK_AT_M]))
            # A MuJoCo camera looks along -z, with y up.
            turn, _ = Rotation.align_vectors(
                [target_m - eye_m, (0, 0, 1)], [(0, 0, -1), (0, 1, 0)], weights=[np.inf, 1]
            )
            model.cam_pos[camera], model.cam_quat[camera] = eye_m, wxyz_of(turn)
            model.cam_fovy[camera] = _FIELD_OF_VIEW_DEGREES
        # Multisampling would move depth samples off the pixels' centres.
        model.vis.quality.offsamples = 0
        model.vis.global_.offwidth, model.vis.global_.offheight = _WIDTH, _HEIGHT
        context = MjRenderContextOffscreen(sim, device_id=-1)
        # robosuite's collision shapes, which it does not draw either.
        context.vopt.geomgroup[0] = 0

    def views(self) -> dict[str, Any]:
        return {name: self._view(camera) for name, camera in _CAMERAS.items()}

    def _view(self, camera: str) -> dict[str, Any]:
        sim = self._sim
        rgb, buffer = sim.render(width=_WIDTH, height=_HEIGHT, camera_name=camera, depth=True)
        depth_m = np.where(buffer < 1, get_real_depth_map(sim, buffer.astype(float)), np.nan)
        focal_px = _HEIGHT / 2 / np.tan(np.radians(sim.model.cam_fovy[sim.model.camera_name2id(camera)]) / 2)
        return {
            # robosuite's own matrix has its centre half a pixel further on, as it counts from the corner.
            "matrix": [[focal_px, 0, (_WIDTH - 1) / 2], [0, focal_px, (_HEIGHT - 1) / 2], [0, 0, 1]],
            "base_from_camera": (self._base_from_world @ get_camera_extrinsic_matrix(sim, camera)).tolist(),
            "rgb": pack(rgb[::-1]),
            "depth_m": pack(depth_m[::-1].astype(np.float32)),
        }
