"""Completes a recording's calibration from the user's files, and writes it as a demo of its task."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from play_core.calibration.files import read_mounting
from play_core.calibration.intrinsics import lens_in
from play_core.calibration.mounting import BASE, FLANGE, TCP
from play_core.calibration.storage import read_storage
from play_core.demos.demo import FINAL_FOLDER, TRAJECTORY_FILE
from play_core.demos.images import encode_jpeg
from play_core.demos.trajectory import trajectory_text
from play_core.demos.views import JPEG_QUALITY, write_observation
from play_core.errors import BadInput
from play_core.files import list_folder
from play_core.geometry.camera import Camera
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, invert
from play_core.importing.recording import Recording, Shot, Shots
from play_core.sensing import Observation, View
from play_core.staging import staged

_LONGEST_NAME = 60
_SAME_SHAPE = 0.01


def folder_name(text: str) -> str:
    """Of a task or a demo, from a source's own words."""
    return re.sub(r"[^\w-]+", "_", text)[:_LONGEST_NAME].strip("_")


def calibrated(recording: Recording, folder: Path | None) -> tuple[Shots, Shots]:
    """The shots from before and after. A file NAME.yaml in `folder` goes before the source's own word."""
    files = (
        {path.stem: path for path in list_folder(folder) if path.suffix in (".yaml", ".yml")}
        if folder
        else {}
    )

    def completed(shots: Shots, hand: Array) -> Shots:
        flange = hand @ invert(recording.tool.pose) if recording.tool.length_m else None
        parents = {BASE: np.eye(4), TCP: hand, FLANGE: flange}
        found = {}
        for name, shot in shots.items():
            known = _from_file(shot, files[name], parents) if name in files else shot
            where = str(files.get(name, f"camera {name}"))
            found[name] = replace(known, lens=known.lens and _fitted(known.lens, known.rgb, where))
        return found

    (first, final), hands = recording.shots(), recording.trajectory.base_from_tcp
    return completed(first, hands[0]), completed(final, hands[-1])


def lacking(shots: Shots) -> list[str]:
    """For each camera that is not fully calibrated, its name and the fields of its file."""
    found = []
    for name, shot in shots.items():
        fields = ["camera_matrix"] * (shot.lens is None) + ["pose_in_base"] * (shot.base_from_camera is None)
        found += [f"{name}.yaml with {' and '.join(fields)}"] * bool(fields)
    return found


def write_recording(
    demos: Path, name: str, recording: Recording, shots: tuple[Shots, Shots]
) -> tuple[Path, bool]:
    """Returns the demo's folder, and whether it is new. No demo is overwritten, and none is made twice."""
    folder, number, text = demos / name, 1, trajectory_text(recording.trajectory)
    while folder.exists():
        if (there := folder / TRAJECTORY_FILE).is_file() and there.read_bytes() == text.encode():
            return folder, False
        folder = demos / f"{name}_{(number := number + 1)}"
    with staged(folder) as draft:
        _write_shots(draft, shots[0])
        _write_shots(draft / FINAL_FOLDER, shots[1])
        (draft / TRAJECTORY_FILE).write_text(text)
    return folder, True


def _write_shots(folder: Path, shots: Shots) -> None:
    folder.mkdir(exist_ok=True)
    for name, shot in shots.items():
        if shot.lens is None or shot.base_from_camera is None:
            (folder / f"{folder_name(name)}.jpg").write_bytes(encode_jpeg(shot.rgb, JPEG_QUALITY))
            continue
        lens = shot.lens
        is_aligned = shot.depth_m is not None and shot.depth_m.shape == shot.rgb.shape[:2]
        depth_m = lens.undistorted(np.asarray(shot.depth_m), nearest=True) if is_aligned else None
        camera = Camera(lens.width, lens.height, lens.matrix, shot.base_from_camera)
        write_observation(
            folder, Observation({folder_name(name): View(camera, lens.undistorted(shot.rgb), depth_m)})
        )


def _from_file(shot: Shot, path: Path, parents: dict[str, Array | None]) -> Shot:
    content = read_storage(path)
    has_pose = any(str(key).startswith("pose_in_") for key in content)
    if "camera_matrix" in content or not has_pose:
        shot = replace(shot, lens=lens_in(content, path, (shot.rgb.shape[1], shot.rgb.shape[0])))
    if not has_pose:
        return shot
    mounting = read_mounting(path)
    if (parent := parents.get(mounting.parent_frame)) is None:
        raise BadInput(
            f"{path}: its pose is in {mounting.parent_frame}, which is not known here; give pose_in_tcp"
        )
    return replace(shot, base_from_camera=parent @ mounting.parent_from_child)


def _fitted(lens: Lens, rgb: Array, where: str) -> Lens:
    """Videos are often scaled down. One of another shape may have been either cropped or squeezed."""
    height, width = rgb.shape[:2]
    if abs(width / height * lens.height / lens.width - 1) > _SAME_SHAPE:
        raise BadInput(
            f"{where}: is calibrated for {lens.width}×{lens.height}, and its pictures are {width}×{height}; "
            "give a calibration of that size"
        )
    matrix = Camera(lens.width, lens.height, lens.matrix, np.eye(4)).resized(width, height).matrix
    return Lens(width, height, matrix, lens.model, lens.coefficients)
