"""A printed calibration board in the simulator. It is only drawn: nothing collides with it or grasps it."""

from dataclasses import dataclass, field
from typing import Literal

import cv2
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from play_core.calibration.board import Board
from play_core.geometry.poses import Array, make_pose, position_of, rotation_of, wxyz_of
from play_rigs.scene import Scene

_MARGIN_M = 0.015
_THICKNESS_M = 0.003
_PINCHED_M = 0.008
_TEXTURE_PX = 2048
_INK, _PAPER = 25, 235


@dataclass(frozen=True, eq=False)
class MountedBoard:
    """A board fixed to the fingertips, for fixed cameras, or to the base, for a camera on the hand."""

    mount: Literal["base", "tcp"]
    mount_from_board: Array
    board: Board = field(default_factory=Board)

    @property
    def sheet_m(self) -> Array:
        return self.board.size_m + 2 * _MARGIN_M


def board_for(scene: Scene, camera: str, board: Board | None = None) -> MountedBoard:
    """Where a person would put it to calibrate that camera: pinched by one edge, or flat on the table."""
    board = board or Board()
    if scene.cameras[camera].mount == "base":
        reach_m = board.size_m[1] / 2 + _MARGIN_M - _PINCHED_M
        return MountedBoard("tcp", make_pose([0, 0, reach_m], Rotation.from_euler("x", np.pi / 2)), board)
    table = min(scene.furniture.values(), key=lambda furniture: furniture.top_m[2])
    centre_m = [*table.work_area.corners_m.mean(axis=0), table.top_m[2] + _THICKNESS_M + 0.001]
    return MountedBoard("base", make_pose(centre_m, Rotation.from_euler("xz", [np.pi, -np.pi / 2])), board)


def cleared_for(scene: Scene, mounted: MountedBoard) -> Scene:
    """The scene without the things that might start on top of the board, and so without its tasks."""
    if mounted.mount == "tcp":
        return scene
    centre_m, half_m = position_of(mounted.mount_from_board)[:2], mounted.sheet_m.max() / 2
    things = {
        name: thing
        for name, thing in scene.things.items()
        if np.abs(np.clip(centre_m, *scene.start_area(name).corners_m) - centre_m).max() > half_m
    }
    return scene.model_copy(update={"things": things, "tasks": {}})


def add_board(spec: mujoco.MjSpec, body: mujoco.MjsBody, mounted: MountedBoard, group: int) -> None:
    image, (x, y) = _sheet(mounted), mounted.sheet_m / 2
    texture = spec.add_texture(
        name="board", type=mujoco.mjtTexture.mjTEXTURE_2D, width=_TEXTURE_PX, height=_TEXTURE_PX, nchannel=3
    )
    texture.data = np.dstack([image] * 3).tobytes()
    spec.add_material(name="board", specular=0.0).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "board"
    spec.add_mesh(
        name="board",
        uservert=[-x, -y, 0, x, -y, 0, x, y, 0, -x, y, 0],
        usertexcoord=[0, 0, 1, 0, 1, 1, 0, 1],
        userface=[0, 2, 1, 0, 3, 2],
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    face = {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": "board", "material": "board"}
    back = {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": [x, y, _THICKNESS_M / 4], "rgba": [0.6, 0.5, 0.4, 1]}
    for shape, behind_m in ((face, 0.0), (back, 0.75 * _THICKNESS_M)):
        pose = mounted.mount_from_board @ make_pose([0, 0, behind_m])
        placement = {"pos": position_of(pose), "quat": wxyz_of(rotation_of(pose))}
        body.add_geom(contype=0, conaffinity=0, density=0, group=group, **shape, **placement)


def _sheet(mounted: MountedBoard) -> Array:
    """The pattern with its margin, on a power of two so that each smaller texture level stays centred."""
    pattern = mounted.board.pattern(_TEXTURE_PX // max(mounted.board.squares) // 24 * 24)
    scale = _TEXTURE_PX * mounted.board.size_m / mounted.sheet_m / pattern.shape[::-1]
    shift = (_TEXTURE_PX - 1) / 2 - scale * (np.array(pattern.shape[::-1]) - 1) / 2
    onto = np.column_stack([np.diag(scale), shift])
    sheet = cv2.warpAffine(pattern, onto, (_TEXTURE_PX, _TEXTURE_PX), borderValue=[255])
    return np.asarray(_INK + sheet * ((_PAPER - _INK) / 255), np.uint8)
