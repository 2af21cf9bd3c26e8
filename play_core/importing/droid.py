"""Reads the folders of DROID, and of Tether and Ctrl-World, which build on it.

All record the flange with Euler angles, and a gripper that is 0 when open and 1 when closed.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from play_core.demos.images import read_image
from play_core.demos.trajectory import Trajectory
from play_core.errors import BadInput
from play_core.files import list_folder, read_text, read_yaml
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, invert
from play_core.importing.recording import (
    ROBOTIQ,
    Hints,
    Recording,
    Shot,
    Shots,
    Tool,
    poses_in,
    reading,
    trajectory_of,
    widths_in,
)
from play_core.video import frame_at, frame_rate_hz, frames_from

_RATE_HZ, _THINNED_RATE_HZ = 15, 5
_SPARE_FRAMES = 2
_STATE_SIZE = 7
_HAND_CAMERA, _WRIST = 0, "wrist"
_SETTING = Path("conf/setting/real.yaml")
_TETHERS_TOOL_M = 0.18
# A median depth above this is in millimetres.
_FARTHEST_M = 20


def read_droid(folder: Path, hints: Hints) -> Recording:
    import h5py

    path, tool = folder / "trajectory.h5", hints.tool or ROBOTIQ
    with reading(path), h5py.File(path, "r") as file:
        seen = _field(file, "observation", path)
        rows = _field(seen, "robot_state/cartesian_position", path)[()]
        closed = _field(seen, "robot_state/gripper_position", path)[()]
        read_ms = seen.get("timestamp/robot_state/read_start")
        times_s = np.arange(len(rows)) / _RATE_HZ if read_ms is None else (read_ms[()] - read_ms[0]) / 1000
        matrices = {name: values[0] for name, values in seen.get("camera_intrinsics", {}).items()}
        poses = {name: values[()][[0, -1]] for name, values in seen.get("camera_extrinsics", {}).items()}
        wrists = [name for name, kinds in seen.get("camera_type", {}).items() if kinds[0] == _HAND_CAMERA]
        told = dict(file.attrs)

    def shots(end: int) -> Shots:
        found = {}
        for video in _videos(folder / "recordings" / "MP4", "export the SVO recordings as SERIAL.mp4"):
            rgb, key = frame_at(video, math.inf if end else 0), f"{video.stem}_left"
            # Both eyes, side by side.
            rgb = rgb[:, : rgb.shape[1] // 2] if rgb.shape[1] > 2.5 * rgb.shape[0] else rgb
            pose = poses_in(poses[key], "euler", f"{path}: {key}")[end] if key in poses else None
            name = _WRIST if video.stem in wrists[:1] else video.stem
            found[name] = Shot(rgb, _lens(rgb, matrices.get(key), f"{path}: {key}"), pose)
        return found

    return Recording(
        _trajectory(times_s, rows, closed, tool, hints, path),
        lambda: (shots(0), shots(-1)),
        tool,
        str(told.get("current_task", "")),
        has_failed=bool(told.get("failure", False)),
    )


def read_ctrl_world(folder: Path, hints: Hints) -> Recording:
    """Its `success` is 0 for most of DROID's own successes, and is not used."""
    path, tool = folder / "annotation.json", hints.tool or ROBOTIQ
    with reading(path):
        content = json.loads(read_text(path))
        if rows := content.get("observation.state.cartesian_position"):
            closed, rate_hz = _field(content, "observation.state.gripper_position", path), _RATE_HZ
        else:
            rows = np.array(_field(content, "states", path), float)
            closed, rate_hz = rows[:, 6], _THINNED_RATE_HZ
        trajectory = _trajectory(np.arange(len(rows)) / rate_hz, rows, closed, tool, hints, path)
        instruction = str(next(iter(content.get("texts", ())), ""))

    def shots(time_s: float) -> Shots:
        return {video.stem: Shot(frame_at(video, time_s)) for video in _videos(folder, "add the videos")}

    return Recording(trajectory, lambda: (shots(0), shots(math.inf)), tool, instruction)


def read_ctrl_world_frames(folder: Path, hints: Hints) -> Recording:
    """With a row for each frame of the videos, at their own rate, and with `pictures`."""
    path, tool, videos = folder / "annotation.json", hints.tool or ROBOTIQ, _videos(folder, "add the videos")
    with reading(path):
        rows = np.array(_field(json.loads(read_text(path)), "states", path), float)
        if rows.shape[1] != _STATE_SIZE:
            raise BadInput(
                f"{path}: states: the action size is {rows.shape[1]}, not {_STATE_SIZE}: x, y, z, three "
                "Euler angles and the gripper"
            )
    times_s = np.arange(len(rows)) / frame_rate_hz(videos[0])

    def pictures() -> Iterator[Mapping[str, Array]]:
        if (count := sum(1 for _ in frames_from(videos[0], 0.0))) > len(rows) + _SPARE_FRAMES:
            raise BadInput(f"{videos[0]}: has {count} frames for {len(rows)} states; give one for each")
        for frames in zip(*(frames_from(video, 0.0) for video in videos), strict=False):
            yield {video.stem: rgb for video, rgb in zip(videos, frames, strict=True)}

    trajectory = _trajectory(times_s, rows, rows[:, 6], tool, hints, path)
    return replace(read_ctrl_world(folder, hints), trajectory=trajectory, pictures=pictures)


def read_tether(folder: Path, hints: Hints) -> Recording:
    path, frames = folder / "trajectory.npz", folder / "recordings" / "frames"
    nearby = (parent / _SETTING for parent in folder.absolute().parents if (parent / _SETTING).is_file())
    if (setting_file := hints.setting or next(nearby, None)) is None:
        raise BadInput(f"{folder}: which serial number is which camera? Give --setting, Tether's {_SETTING}")
    with reading(setting_file):
        setting = read_yaml(setting_file)
        on_hand = dict(setting.get("hand_cameras") or {})
        serials = {**_field(setting, "cameras", setting_file), **on_hand}
        tool = hints.tool or Tool(float(setting.get("gripper_len", _TETHERS_TOOL_M)))
        rate_hz, instructions = (
            float(setting.get("control_hz", _RATE_HZ)),
            dict(setting.get("demo_names") or {}),
        )
    with reading(path), np.load(path, allow_pickle=False) as file:
        rows = _field(file, "states", path)
        trajectory = _trajectory(np.arange(len(rows)) / rate_hz, rows, rows[:, 6], tool, hints, path)

    def shots(end: int) -> Shots:
        found, source = {}, folder / "calibration.json"
        for name, serial in serials.items():
            stills, video = sorted((frames / name).glob("[0-9]*.jpg")), folder / "recordings" / f"{name}.mp4"
            if name in on_hand and not (stills or video.exists()):
                continue
            rgb = read_image(stills[end]) if stills else frame_at(video, math.inf if end else 0)
            with reading(source):
                known = json.loads(read_text(source)).get(f"{serial}_left", {}) if source.exists() else {}
                pose = poses_in(np.array([known["extrinsics"]]), "euler", str(source))[0] if known else None
                lens = _lens(rgb, known.get("intrinsics"), f"{source}: {serial}_left")
            if pose is not None and name in on_hand:
                pose = trajectory.base_from_tcp[end] @ invert(tool.pose) @ pose
            depths = sorted((folder / "depths" / name).glob("[0-9]*.npy"))
            shot = Shot(rgb, lens, pose, _depth_m(depths[end]) if depths else None)
            found[_WRIST if name in list(on_hand)[:1] else name] = shot
        return found

    task = next((name for name in (folder.name, folder.absolute().parent.name) if name in instructions), "")
    return Recording(trajectory, lambda: (shots(0), shots(-1)), tool, str(instructions.get(task, "")), task)


def _trajectory(times_s: Array, rows: Any, closed: Any, tool: Tool, hints: Hints, path: Path) -> Trajectory:
    widths_m = widths_in(np.ravel(closed), hints, f"{path}: the gripper", (0.0, 1.0))
    return trajectory_of(times_s, poses_in(rows, "euler", str(path)), widths_m, tool, str(path))


def _videos(folder: Path, advice: str) -> list[Path]:
    paths = list_folder(folder) if folder.is_dir() else []
    if not (videos := [one for one in paths if one.suffix.lower() == ".mp4" and "stereo" not in one.stem]):
        raise BadInput(f"{folder}: holds no MP4 file; {advice}")
    return videos


def _lens(rgb: Array, matrix: Any, where: str) -> Lens | None:
    try:
        return None if matrix is None else Lens.pinhole(rgb.shape[1], rgb.shape[0], np.array(matrix, float))
    except ValueError as error:
        raise BadInput(f"{where}: {error}") from None


def _depth_m(path: Path) -> Array:
    with reading(path):
        depth = np.load(path, allow_pickle=False).astype(np.float32).squeeze()
    is_known = np.isfinite(depth) & (depth > 0)
    unit_m = 0.001 if is_known.any() and np.median(depth[is_known]) > _FARTHEST_M else 1.0
    return np.where(is_known, depth * unit_m, np.nan).astype(np.float32)


def _field(content: Any, name: str, path: Path) -> Any:
    if name not in content:
        raise BadInput(f"{path}: {name}: is missing")
    return content[name]
