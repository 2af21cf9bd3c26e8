"""Finds where each camera's optical frame is, in the base or on the hand."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from play_core.calibration.files import read_mounting
from play_core.calibration.mounting import OPTICAL, Mounting, mount_from_child, mount_from_link
from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.motion.kinematics import Kinematics
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.hardware.camera_source import CameraSource

if TYPE_CHECKING:
    from rclpy.node import Node

    from play_nodes.outside.transforms import Transforms

_POLL_S = 0.05


def read_camera_mounting(name: str, settings: CameraSettings, kinematics: Kinematics) -> Mounting:
    """Raises BadInput, also for a file that does not fit the rig."""
    if settings.calibration is None or not settings.calibration.exists():
        raise BadInput(
            f"{settings.calibration}: no such file, so camera {name} has no pose; {_calibrate(name)}"
        )
    mounting = read_mounting(settings.calibration)
    mount_from_child(mounting, settings.mount, kinematics)
    return mounting


def pose_from_file(
    name: str,
    settings: CameraSettings,
    mounting: Mounting,
    source: CameraSource,
    kinematics: Kinematics,
    node: "Node | None",
) -> Array:
    """`mount_from_camera`. Raises BadInput if the file is of another frame, which cannot be resolved."""
    pose = mount_from_child(mounting, settings.mount, kinematics)
    if mounting.child_frame == OPTICAL:
        return pose
    child, optical = mounting.child_frame.lstrip("/"), source.optical_frame()
    child_from_optical = source.child_from_optical(child)
    if child_from_optical is None and node and optical:
        from play_nodes.outside.transforms import Transforms

        with Transforms(node) as transforms:
            child_from_optical = transforms.wait_for(child, optical, settings.timeout_s)
            _check_same_camera(name, mounting, transforms, optical, kinematics)
    if child_from_optical is None:
        fix = (
            f"have its driver publish the transform to {optical} on /tf_static"
            if settings.driver == "ros" and optical
            else "set its optical_frame to the colour image's frame, such as camera_color_optical_frame"
        )
        raise BadInput(
            f"{mounting.source}: is the pose of {child}, which is not known to be the optical frame of "
            f"camera {name}; {fix}, or {_calibrate(name)}"
        )
    return np.asarray(pose @ child_from_optical)


def pose_from_tf(
    name: str, settings: CameraSettings, source: CameraSource, kinematics: Kinematics, node: "Node"
) -> Array:
    """`mount_from_camera`, as the lab's TF has it now. Raises BadInput."""
    from play_nodes.outside.transforms import Transforms

    if not (optical := source.optical_frame()):
        raise BadInput(f"camera {name}: its images name no frame; set its optical_frame")
    deadline_s = time.monotonic() + settings.timeout_s
    with Transforms(node, moving=True) as transforms:
        while (pose := _in_mount(name, settings, transforms, optical, kinematics)) is None:
            if time.monotonic() > deadline_s:
                mount = kinematics.link_names[kinematics.tcp_link if settings.mount == "tcp" else 0]
                raise BadInput(
                    f"camera {name}: TF does not fix {optical} to {mount}, as its tree ends at "
                    f"{transforms.ancestors(optical)[-1]}; publish the camera's pose, correct its mount, "
                    f"or remove pose_from and {_calibrate(name)}"
                )
            time.sleep(_POLL_S)
        for frame, parents in transforms.conflicts().items():
            if frame in transforms.ancestors(optical):
                raise BadInput(
                    f"camera {name}: in TF, {frame} has the parents {' and '.join(sorted(parents))}; "
                    "publish the camera's pose for the root of its driver's frames, such as camera_link"
                )
    return pose


def _in_mount(
    name: str, settings: CameraSettings, transforms: "Transforms", optical: str, kinematics: Kinematics
) -> Array | None:
    """By the nearest frame above the camera that is one of the robot's links."""
    for frame in transforms.ancestors(optical)[1:]:
        if _is_another_base(frame, transforms.frames(), kinematics.link_names):
            continue
        if (mount_from_frame := _link_pose(frame, settings.mount, kinematics)) is not None:
            return np.asarray(mount_from_frame @ transforms.lookup(frame, optical))
        other = "base" if settings.mount == "tcp" else "tcp"
        if _link_pose(frame, other, kinematics) is not None:
            raise BadInput(f"camera {name}: in TF it is fixed to {frame}; write `mount: {other}`")
        if frame in kinematics.link_names:
            raise BadInput(f"camera {name}: in TF it is on {frame}; mount it on the hand, or off the arm")
    # Both may hang from a third frame, such as `world`.
    return transforms.lookup(kinematics.link_names[0], optical) if settings.mount == "base" else None


def _is_another_base(frame: str, frames: set[str], links: Sequence[str]) -> bool:
    """A camera's own frame, such as zed2_base_link, ends like a robot's base. Its prefix has no arm."""
    if frame in links or not (found := re.fullmatch(r"(.+[_/])base(_link)?", frame)):
        return False
    return frames.isdisjoint(found[1] + link for link in links if link not in ("base", "base_link"))


def _link_pose(frame: str, mount: str, kinematics: Kinematics) -> Array | None:
    with suppress(BadInput):
        return mount_from_link(frame, mount, kinematics)
    return None


def _check_same_camera(
    name: str, mounting: Mounting, transforms: "Transforms", optical: str, kinematics: Kinematics
) -> None:
    """Another camera's frame is joined to this one too, if the lab publishes both poses."""
    ours, theirs = transforms.ancestors(optical), transforms.ancestors(mounting.child_frame)
    common = next((frame for frame in ours if frame in theirs), None)
    if common and common != theirs[0] and common in (mounting.parent_frame, *kinematics.link_names):
        raise BadInput(
            f"{mounting.source}: is the pose of {theirs[0]}, which is not part of camera {name}; "
            f"give this camera's own file, or {_calibrate(name)}"
        )


def _calibrate(name: str) -> str:
    return f"run `robot-play calibrate {name} --rig RIG_FILE`"
