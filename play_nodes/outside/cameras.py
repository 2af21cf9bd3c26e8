"""Opens the cameras of a real rig."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from play_core.calibration.intrinsics import read_intrinsics
from play_core.calibration.mounting import Mounting
from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.motion.kinematics import Kinematics
from play_nodes.outside.camera_poses import pose_from_file, pose_from_tf, read_camera_mounting
from play_rigs.hardware.camera_set import CameraSet
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.hardware.camera_source import CameraSource, GivenLens
from play_rigs.realsense.camera import RealSenseCamera
from play_rigs.rig_file import RealRigFile

if TYPE_CHECKING:
    from rclpy.node import Node


@contextmanager
def open_cameras(
    rig: RealRigFile,
    node: "Node | None",
    kinematics: Kinematics,
    tcp_at: Callable[[float], Array],
    *,
    placed: bool = True,
) -> Iterator[CameraSet]:
    """Waits until every camera works and has its pose, or raises PlayError.

    With `placed` false it waits for nothing and reads no pose, and each `base_from_camera` is the identity.
    `node` may be None unless a camera `needs_ros`.
    """
    _check_distinct(rig.cameras)
    mountings = {
        name: read_camera_mounting(name, settings, kinematics)
        for name, settings in rig.cameras.items()
        if placed and settings.pose_from == "file"
    }
    lenses = {name: _given_lens(settings, mountings.get(name)) for name, settings in rig.cameras.items()}
    arrivals = threading.Condition()
    with ExitStack() as cleanup:
        sources: dict[str, CameraSource] = {}
        for name, settings in rig.cameras.items():
            if settings.driver == "realsense":
                camera = RealSenseCamera(name, settings, arrivals, lenses[name])
                sources[name] = cleanup.enter_context(closing(camera))
            else:
                from play_nodes.outside.camera_ros import RosCamera

                sources[name] = cleanup.enter_context(
                    closing(RosCamera(node, settings, arrivals, lenses[name]))
                )
        cameras = CameraSet(sources, rig.cameras, arrivals, tcp_at)
        if placed:
            cameras.observe()
            for name, settings in rig.cameras.items():
                cameras.mount_from_camera[name] = (
                    pose_from_file(name, settings, mountings[name], sources[name], kinematics, node)
                    if name in mountings
                    else pose_from_tf(name, settings, sources[name], kinematics, node)
                )
        yield cameras


def _check_distinct(cameras: dict[str, CameraSettings]) -> None:
    """An entry that was copied and not changed would put one camera's picture at another's pose."""
    for field in ("serial", "color_topic", "depth_topic"):
        names: dict[str, str] = {}
        for name, settings in cameras.items():
            if (value := getattr(settings, field)) and (other := names.setdefault(value, name)) != name:
                raise BadInput(f"cameras.{name}.{field}: {value} is also that of camera {other}; correct one")


def _given_lens(settings: CameraSettings, mounting: Mounting | None) -> GivenLens | None:
    """Intrinsics that were refined with the pose come first, since the pose is true only with them."""
    if mounting and mounting.lens:
        return GivenLens(mounting.lens, mounting.source, is_refined=True)
    if settings.intrinsics:
        return GivenLens(read_intrinsics(settings.intrinsics), str(settings.intrinsics), is_refined=False)
    return None
