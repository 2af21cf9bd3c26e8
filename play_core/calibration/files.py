"""Calibration files: ours, an observation's NAME.yaml, and easy_handeye2's."""

import itertools
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import ConfigDict, Field

from play_core.calibration.intrinsics import lens_in, ros_fields
from play_core.calibration.mounting import (
    BASE,
    FLANGE,
    OPTICAL,
    TCP,
    UNSTATED,
    Mounting,
    PoseFields,
    pose_fields,
)
from play_core.calibration.storage import read_storage
from play_core.errors import BadInput
from play_core.files import Section, read_bytes, validate, write_atomically
from play_core.geometry.lens import Lens
from play_core.yaml_habits import respelt

_VERSION = 1
_PARENTS = {"pose_in_base": BASE, "pose_in_tcp": TCP, "pose_in_flange": FLANGE, "pose_in_unstated": UNSTATED}


class _Parameters(Section):
    model_config = ConfigDict(extra="ignore")

    calibration_type: Literal["eye_in_hand", "eye_on_base"]
    robot_base_frame: str = ""
    robot_effector_frame: str = ""
    tracking_base_frame: str = Field(min_length=1)


class _EasyHandeye(Section):
    model_config = ConfigDict(extra="ignore")

    parameters: _Parameters
    transform: PoseFields


def read_mounting(path: Path) -> Mounting:
    """Raises BadInput."""
    content = respelt(read_storage(path), _PARENTS)
    keys = [key for key in _PARENTS if key in content]
    if not keys and ("parameters" in content or "transform" in content):
        return _from_easy_handeye(validate(_EasyHandeye, content, path), path)
    if not keys:
        raise BadInput(
            f"{path}: pose_in_base: is missing, so the file does not say where the camera is; "
            "run `robot-play calibrate`, or give an easy_handeye2 .calib file"
        )
    if len(keys) > 1:
        raise BadInput(f"{path}: {' and '.join(keys)}: a camera has one pose; remove the other")
    if str(version := content.get("format_version", _VERSION)) != str(_VERSION):
        raise BadInput(f"{path}: format_version: {version!r:.20} is not {_VERSION}; update robot_play")
    pose = validate(PoseFields, content[keys[0]], f"{path}: {keys[0]}").pose()
    lens = lens_in(content, path) if content.get("intrinsics_refined") is True else None
    return Mounting(keys[0] != "pose_in_base", _PARENTS[keys[0]], OPTICAL, pose, lens, str(path))


def _from_easy_handeye(file: _EasyHandeye, path: Path) -> Mounting:
    on_hand = file.parameters.calibration_type == "eye_in_hand"
    field = "robot_effector_frame" if on_hand else "robot_base_frame"
    if not (parent := getattr(file.parameters, field)):
        raise BadInput(f"{path}: parameters.{field}: is missing; add it")
    child = file.parameters.tracking_base_frame
    return Mounting(on_hand, parent, child, file.transform.pose(), source=str(path))


def write_mounting(
    path: Path, lens: Lens, mounting: Mounting, quality: dict[str, Any] | None = None
) -> Path | None:
    """Write a ROS calibration file with the pose added. Returns where an earlier file was kept.

    The mounting is of the optical frame, in BASE, TCP, FLANGE or UNSTATED.
    """
    key = {parent: key for key, parent in _PARENTS.items()}[mounting.parent_frame]
    content = {"format_version": _VERSION, **ros_fields(mounting.lens or lens, path.stem), **_carried(path)}
    content |= {"intrinsics_refined": mounting.lens is not None, key: pose_fields(mounting.parent_from_child)}
    content |= {"quality": quality} if quality else {}
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=110)
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = _keep_copy(path) if path.is_file() and read_bytes(path) != text.encode() else None
    write_atomically(path, text)
    return kept


def _carried(path: Path) -> dict[str, Any]:
    """What an earlier file says of the camera that calibrating does not find out."""
    try:
        earlier = read_storage(path) if path.is_file() else {}
    except BadInput:
        return {}
    return {key: earlier[key] for key in ("depth_unit_m",) if key in earlier}


def _keep_copy(path: Path) -> Path:
    """Its ending keeps it from being taken for another camera in an observation's folder."""
    copies = (path.with_name(f"{path.name}.old{number}") for number in itertools.count(1))
    copy = next(copy for copy in copies if not copy.exists())
    copy.write_bytes(read_bytes(path))
    return copy
