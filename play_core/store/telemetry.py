"""Turns what the robot senses, commands and decides into encoded ROS messages.

The same bytes go to a bag or to a publisher, so play records alike with and without the node graph.
"""

import math
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from play_core.demos.images import encode_depth_png, encode_jpeg
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, invert, position_of, rotation_of
from play_core.motion.drive import Command
from play_core.motion.kinematics import Kinematics
from play_core.play.attempt import Attempt
from play_core.policy import Option
from play_core.sensing import ArmState, Observation, View
from play_core.store import topics
from play_core.store.cdr import encode, message
from play_core.store.topics import Topic

Sink = Callable[[Topic, bytes], None]

_LINK_PERIOD_S = 0.1
_SNAPSHOT_JPEG_QUALITY = 95
# What compressed_depth_image_transport puts before the PNG. Its two floats matter only for float depth.
DEPTH_HEADER = struct.pack("<iff", 0, 0.0, 0.0)


@dataclass(frozen=True)
class ArmModel:
    """What messages need to know of the arm.

    `finger_position` is a finger joint's for an opening. `parents` maps each link but the base to its parent.
    """

    kinematics: Kinematics
    base_frame: str
    finger_joint_names: tuple[str, ...]
    finger_position: Callable[[float], float]
    parents: dict[str, str]
    grasp_force_n: float


class ArmTelemetry:
    def __init__(self, sink: Sink, arm: ArmModel) -> None:
        self._sink = sink
        self._base_frame = arm.base_frame
        self._arm = arm
        links = arm.kinematics.link_names
        self._parents = [links.index(parent) for parent in arm.parents.values()]
        self._children = [links.index(child) for child in arm.parents]
        self._links_stamp_s = -math.inf

    def state(self, state: ArmState) -> None:
        header, fingers = _header(state.stamp_s, self._base_frame), len(self._arm.finger_joint_names)
        joints = message(
            "sensor_msgs/JointState",
            header,
            name=[*self._arm.kinematics.joint_names, *self._arm.finger_joint_names],
            position=np.append(
                state.positions_rad, [self._arm.finger_position(state.gripper_width_m)] * fingers
            ),
            # The gripper reports only its width.
            velocity=np.append(state.velocities_rad_s, np.zeros(fingers)),
            effort=np.append(state.torques_nm, np.zeros(fingers)),
        )
        self._sink(topics.JOINT_STATES, encode(joints))
        self._sink(topics.TCP_POSE, encode(_stamped_pose(header, state.base_from_tcp)))
        if abs(state.stamp_s - self._links_stamp_s) > _LINK_PERIOD_S - 1e-6:
            self._links_stamp_s = state.stamp_s
            poses = self._arm.kinematics.link_poses(state.positions_rad, state.gripper_width_m)
            relative = invert(poses[self._parents]) @ poses[self._children]
            self._sink(topics.TF, encode(_transforms(state.stamp_s, self._arm.parents.items(), relative)))

    def command(self, command: Command) -> None:
        header = _header(command.stamp_s, self._base_frame)
        if command.period_s:
            none = np.empty(0)
            points = [
                message(
                    "trajectory_msgs/JointTrajectoryPoint",
                    np.ascontiguousarray(positions_rad), none, none, none,
                    _time("Duration", (row + 1) * command.period_s),
                )
                for row, positions_rad in enumerate(command.positions_rad)
            ]  # fmt: skip
            names = list(self._arm.kinematics.joint_names)
            self._sink(
                topics.JOINT_COMMAND,
                encode(message("trajectory_msgs/JointTrajectory", header, names, points)),
            )
        due = _header(command.stamp_s + len(command.positions_rad) * command.period_s, self._base_frame)
        self._sink(topics.TCP_COMMAND, encode(_stamped_pose(due, command.base_from_tcp[-1])))
        width_m, force_n = (
            (0.0, self._arm.grasp_force_n) if command.grasping else (self._arm.kinematics.max_opening_m, 0.0)
        )
        gripper = message(
            "sensor_msgs/JointState",
            header,
            ["gripper"],
            np.array([width_m]),
            np.empty(0),
            np.array([force_n]),
        )
        self._sink(topics.GRIPPER_COMMAND, encode(gripper))


class PlayTelemetry:
    """The cameras' streams, and the play loop's `Announcer`."""

    def __init__(self, sink: Sink, base_frame: str, jpeg_quality: int, with_depth: bool = True) -> None:
        self._with_depth = with_depth
        self._sink = sink
        self._base_frame = base_frame
        self._jpeg_quality = jpeg_quality

    def frames(self, observation: Observation) -> None:
        self._camera_poses(observation)
        for name, view in observation.views.items():
            header, to = _header(observation.stamp_s, topics.optical_frame(name)), topics.camera_topics(name)
            self._sink(to.info, encode(_camera_info(header, view.camera)))
            self._sink(to.image, encode(_jpeg(header, view.rgb, self._jpeg_quality)))
            self._depth(to.depth, header, view)

    def snapshot(self, observation: Observation) -> None:
        self._camera_poses(observation)
        for name, view in observation.views.items():
            header, to = _header(observation.stamp_s, topics.optical_frame(name)), topics.camera_topics(name)
            self._sink(to.snapshot_info, encode(_camera_info(header, view.camera)))
            self._sink(to.snapshot_image, encode(_jpeg(header, view.rgb, _SNAPSHOT_JPEG_QUALITY)))
            self._depth(to.snapshot_depth, header, view)

    def option(self, task: str, option: Option, stamp_s: float) -> None:
        header = _header(stamp_s, self._base_frame)
        self._sink(
            topics.ANCHORS, encode(message("geometry_msgs/PoseArray", header, _poses(option.waypoints)))
        )
        poses = [
            message("geometry_msgs/PoseStamped", _header(stamp_s + time_s, self._base_frame), pose)
            for time_s, pose in zip(option.chunk.times_s, _poses(option.chunk.base_from_tcp), strict=True)
        ]
        self._sink(topics.PATH, encode(message("nav_msgs/Path", header, poses)))

    def verdict(self, attempt: Attempt) -> None:
        header = _header(attempt.end_stamp_s, self._base_frame)
        fields = attempt.id, attempt.task, attempt.demo, attempt.result.value, attempt.reason
        self._sink(topics.VERDICT, encode(message("robot_play/Verdict", header, *fields)))

    def _depth(self, topic: Topic, header: Any, view: View) -> None:
        if self._with_depth and view.depth_m is not None:
            data = DEPTH_HEADER + encode_depth_png(view.depth_m)
            self._sink(topic, encode(_image(header, "16UC1; compressedDepth png", data)))

    def _camera_poses(self, observation: Observation) -> None:
        frames = [(topics.optical_frame(name), self._base_frame) for name in observation.views]
        poses = np.stack([view.camera.base_from_camera for view in observation.views.values()])
        self._sink(topics.TF, encode(_transforms(observation.stamp_s, frames, poses)))


def _time(kind: str, seconds: float) -> Any:
    return message(f"builtin_interfaces/{kind}", *divmod(round(seconds * 1e9), 10**9))


def _header(stamp_s: float, frame: str) -> Any:
    return message("std_msgs/Header", _time("Time", stamp_s), frame)


def _poses(poses: Array, kind: str = "Pose", position_kind: str = "Point") -> list[Any]:
    return [
        message(
            f"geometry_msgs/{kind}",
            message(f"geometry_msgs/{position_kind}", *position_m),
            message("geometry_msgs/Quaternion", *xyzw),
        )
        for position_m, xyzw in zip(
            position_of(poses).tolist(), rotation_of(poses).as_quat().tolist(), strict=True
        )
    ]


def _stamped_pose(header: Any, pose: Array) -> Any:
    return message("geometry_msgs/PoseStamped", header, *_poses(pose[None]))


def _transforms(stamp_s: float, frames: Iterable[tuple[str, str]], parent_from_child: Array) -> Any:
    """`frames` are pairs of child and parent."""
    transforms = [
        message("geometry_msgs/TransformStamped", _header(stamp_s, parent), child, transform)
        for (child, parent), transform in zip(
            frames, _poses(parent_from_child, "Transform", "Vector3"), strict=True
        )
    ]
    return message("tf2_msgs/TFMessage", transforms)


def _camera_info(header: Any, camera: Camera) -> Any:
    return message(
        "sensor_msgs/CameraInfo",
        header,
        height=camera.height,
        width=camera.width,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=camera.matrix.astype(float).ravel(),
        r=np.eye(3).ravel(),
        p=(camera.matrix @ np.eye(3, 4)).ravel(),
        binning_x=0,
        binning_y=0,
        roi=message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
    )


def _image(header: Any, format_name: str, data: bytes) -> Any:
    return message("sensor_msgs/CompressedImage", header, format_name, np.frombuffer(data, np.uint8))


def _jpeg(header: Any, rgb: Array, quality: int) -> Any:
    return _image(header, "rgb8; jpeg compressed bgr8", encode_jpeg(rgb, quality))
