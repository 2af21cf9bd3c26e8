"""A folder of captures: pictures numbered like the hand's poses, in our layout or in ViSP's."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from play_core.calibration.board import Board, parse_board
from play_core.calibration.detection import find_board
from play_core.calibration.intrinsics import read_intrinsics, ros_fields
from play_core.calibration.solution import Capture
from play_core.calibration.storage import numbers, read_storage
from play_core.demos.images import encode_png, read_image
from play_core.demos.views import fitting
from play_core.errors import BadInput
from play_core.files import Section, list_folder, load_yaml, read_text, write_atomically
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, make_pose, position_of, rotation_of
from play_core.tables import read_table

_NOTES, _POSES, _INTRINSICS = "captures.yaml", "poses.csv", "intrinsics"
_COLUMNS = ("image", "x", "y", "z", "qx", "qy", "qz", "qw")
_IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm")
# Robot or fixed frame to end effector. ViSP also saves the board's pose, as cPo, and its result.
_VISP_POSE = re.compile(r"pose_[rfw][PM]e_(\d+)\.ya?ml$", re.IGNORECASE)


class Notes(Section):
    """What pictures and poses cannot say. The command's flags take precedence."""

    format_version: Literal[1] = 1
    camera: str | None = None
    board: str | None = None
    mount: Literal["base", "tcp"] | None = None
    poses_of: Literal["tcp", "flange"] | None = None


@dataclass(frozen=True, eq=False)
class CaptureFolder:
    """Each capture is named after its picture's file."""

    path: Path
    notes: Notes
    board: Board
    lens: Lens
    captures: list[Capture]


def read_captures(folder: Path, given: Notes, intrinsics: Path | None = None) -> CaptureFolder:
    """Finds the board in every picture that has a pose. Raises BadInput."""
    paths = list_folder(folder)
    saved = load_yaml(Notes, folder / _NOTES) if folder / _NOTES in paths else Notes()
    notes = saved.model_copy(update=given.model_dump(exclude_none=True))
    poses = _table_poses(folder / _POSES) if folder / _POSES in paths else _visp_poses(paths)
    if not poses:
        raise BadInput(f"{folder}: holds no poses; add {_POSES}, with the columns {','.join(_COLUMNS)}")
    board = parse_board(given.board) if given.board else _board(folder, saved, paths)
    pictures = {number: _picture(number, paths, folder) for number in poses}
    height, width = read_image(next(iter(pictures.values()))).shape[:2]
    lens = read_intrinsics(intrinsics or _intrinsics_file(folder, paths), (width, height))
    captures = [
        Capture(path.name, poses[number], find_board(fitting(read_image(path), lens, path), board, lens))
        for number, path in pictures.items()
    ]
    if not any(capture.readings for capture in captures):
        counted = "; a chessboard is counted in inner corners" * (board.kind == "chessboard")
        raise BadInput(f"{folder}: no picture shows a '{board}'; describe your board with --board{counted}")
    return CaptureFolder(folder, notes, board, lens, captures)


def save_capture(folder: CaptureFolder, rgb: Array, capture: Capture) -> None:
    """Add it to `folder.captures` and to the disk, where the folder is whole at every moment."""
    if not folder.captures:
        folder.path.mkdir(parents=True)
        fields = ros_fields(folder.lens, folder.notes.camera or "camera")
        write_atomically(folder.path / f"{_INTRINSICS}.yaml", yaml.safe_dump(fields, default_flow_style=None))
        write_atomically(folder.path / _NOTES, yaml.safe_dump(folder.notes.model_dump(), sort_keys=False))
    (folder.path / capture.name).write_bytes(encode_png(rgb))
    lines = [",".join(_COLUMNS)]
    for one in (*folder.captures, capture):
        values = np.r_[position_of(one.base_from_hand), rotation_of(one.base_from_hand).as_quat()]
        lines.append(",".join([str(_number_of(Path(one.name))), *(f"{value:.9f}" for value in values)]))
    write_atomically(folder.path / _POSES, "\n".join(lines) + "\n")
    folder.captures.append(capture)


def _table_poses(path: Path) -> dict[int, Array]:
    poses: dict[int, Array] = {}
    for row, line in zip(*read_table(path, _COLUMNS), strict=True):
        if row[0] % 1 or row[0] in poses:
            raise BadInput(f"{path}: line {line}: image: give each row the whole number of its own picture")
        if abs(np.linalg.norm(row[4:]) - 1) > 0.02:
            raise BadInput(f"{path}: line {line}: qx, qy, qz and qw are not a unit quaternion; correct them")
        poses[int(row[0])] = make_pose(row[1:4], Rotation.from_quat(row[4:]))
    if not poses:
        raise BadInput(f"{path}: has no rows; add one for each picture")
    return poses


def _visp_poses(paths: list[Path]) -> dict[int, Array]:
    poses = {}
    for path in paths:
        if named := _VISP_POSE.search(path.name):
            values = numbers(read_storage(path), f"{path}: data")
            if len(values) != 6 or np.linalg.norm(values[3:]) > 2 * np.pi:
                raise BadInput(f"{path}: data: must be x, y, z in metres and a rotation vector in radians")
            if int(named[1]) in poses:
                raise BadInput(f"{path}: another pose has the same number; keep one of them")
            poses[int(named[1])] = make_pose(values[:3], Rotation.from_rotvec(values[3:]))
    return poses


def _number_of(path: Path) -> int | None:
    return int(found[1]) if (found := re.search(r"(\d+)$", path.stem)) else None


def _picture(number: int, paths: list[Path], folder: Path) -> Path:
    found = [path for path in paths if path.suffix.lower() in _IMAGES and _number_of(path) == number]
    if not found:
        raise BadInput(f"{folder}: no picture's name ends in {number}; add it, or remove that pose")
    if found[1:]:
        raise BadInput(f"{found[1]}: {found[0].name} has the same number; keep one of them")
    return found[0]


def _board(folder: Path, saved: Notes, paths: list[Path]) -> Board:
    if saved.board:
        return parse_board(saved.board, f"{folder / _NOTES}: board")
    described = [path for path in paths if path.name.lower().endswith("-data.txt")]
    return parse_board(read_text(described[0]), described[0]) if described else Board()


def _intrinsics_file(folder: Path, paths: list[Path]) -> Path:
    found = [path for path in paths if path.stem.lower() == _INTRINSICS]
    found = found or [path for path in paths if path.name.lower().endswith("camera.xml")]
    if len(found) != 1:
        raise BadInput(f"{folder}: needs one {_INTRINSICS}.yaml; add it, or name a file with --intrinsics")
    return found[0]
