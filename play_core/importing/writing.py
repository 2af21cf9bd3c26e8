"""Completes a recording's calibration from the user's files, and writes it as a demo of its task."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from play_core.calibration.files import read_mounting
from play_core.calibration.intrinsics import lens_in, ros_fields
from play_core.calibration.mounting import BASE, FLANGE, TCP, pose_fields
from play_core.calibration.storage import read_storage
from play_core.demos.demo import FINAL_FOLDER, TRAJECTORY_FILE
from play_core.demos.images import encode_depth_png, encode_jpeg
from play_core.demos.trajectory import trajectory_text
from play_core.demos.views import JPEG_QUALITY
from play_core.errors import BadInput
from play_core.files import list_folder, write_atomically
from play_core.geometry.camera import Camera
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, invert
from play_core.importing.recording import Recording, Shot, Shots
from play_core.staging import staged

_LONGEST_NAME = 60
_SAME_SHAPE = 0.01


def folder_name(text: str) -> str:
    """Of a task or a demo, from a source's own words."""
    return re.sub(r"[^\w-]+", "_", text)[:_LONGEST_NAME].strip("_")


def calibrated(recording: Recording, folder: Path | None, names: Mapping[str, str]) -> tuple[Shots, Shots]:
    """The shots from before and after. `names` renames cameras.

    A file NAME.yaml in `folder` goes before the source's own word.
    """
    files = (
        {path.stem: path for path in list_folder(folder) if path.suffix in (".yaml", ".yml")}
        if folder
        else {}
    )

    def completed(shots: Shots, hand: Array) -> Shots:
        flange = hand @ invert(recording.tool.pose) if recording.tool.length_m else None
        parents = {BASE: np.eye(4), TCP: hand, FLANGE: flange}
        found = {}
        if unknown := names.keys() - shots.keys():
            raise BadInput(f"--camera: there is no {min(unknown)}; choose from {', '.join(shots)}")
        for own, shot in shots.items():
            if (name := names.get(own, own)) in found:
                raise BadInput(f"--camera: two cameras would be called {name}")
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
    """Returns the demo's folder, and whether it is new. An earlier one may gain its calibration."""
    folder, number, text = demos / name, 1, trajectory_text(recording.trajectory)
    while folder.exists():
        if (there := folder / TRAJECTORY_FILE).is_file() and there.read_bytes() == text.encode():
            for place, own in zip((folder, folder / FINAL_FOLDER), shots, strict=True):
                whole = {name: one for name, one in own.items() if not lacking({name: one})}
                _write_shots(place, {name: one for name, one in whole.items() if _is_unfinished(place, name)})
            return folder, False
        folder = demos / f"{name}_{(number := number + 1)}"
    with staged(folder) as draft:
        _write_shots(draft, shots[0])
        _write_shots(draft / FINAL_FOLDER, shots[1])
        (draft / TRAJECTORY_FILE).write_text(text)
    return folder, True


def _write_shots(folder: Path, shots: Shots) -> None:
    """Each with as much of its calibration as is known."""
    folder.mkdir(exist_ok=True)
    for name, shot in shots.items():
        stem, rgb, (height, width) = folder / folder_name(name), shot.rgb, shot.rgb.shape[:2]
        depth_m = shot.depth_m if shot.depth_m is not None and shot.depth_m.shape == (height, width) else None
        known: dict[str, Any] = {"image_width": width, "image_height": height}
        if lens := shot.lens:
            rgb, depth_m = (
                lens.undistorted(rgb),
                None if depth_m is None else lens.undistorted(depth_m, nearest=True),
            )
            known = ros_fields(Lens.pinhole(width, height, lens.matrix), stem.name)
        if shot.base_from_camera is not None:
            known["pose_in_base"] = pose_fields(shot.base_from_camera)
        stem.with_suffix(".jpg").write_bytes(encode_jpeg(rgb, JPEG_QUALITY))
        if depth_m is not None:
            stem.with_suffix(".depth.png").write_bytes(encode_depth_png(depth_m))
        write_atomically(
            stem.with_suffix(".yaml"), yaml.safe_dump(known, sort_keys=False, default_flow_style=None)
        )


def _is_unfinished(folder: Path, camera: str) -> bool:
    path = folder / f"{folder_name(camera)}.yaml"
    return path.exists() and not {"camera_matrix", "pose_in_base"} <= read_storage(path).keys()


def _from_file(shot: Shot, path: Path, parents: dict[str, Array | None]) -> Shot:
    content = read_storage(path)
    has_pose = any(str(key).lower().startswith("pose_in_") for key in content)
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
