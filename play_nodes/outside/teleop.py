"""Listens to a lab's teleoperation topics, with whatever type and QoS their publishers have."""

import difflib
import importlib
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.validate_full_topic_name import validate_full_topic_name
from scipy.spatial.transform import Rotation

from play_core.calibration.mounting import mount_from_link
from play_core.errors import BadInput
from play_core.geometry.poses import Array, invert, make_pose
from play_core.motion.kinematics import Kinematics
from play_nodes.outside.teleop_messages import holds_width, joints_in, pose_in, positions_of, width_in
from play_nodes.outside.transforms import Transforms
from play_rigs.robot import Robot

DISCOVERY_S = 10.0
_POLL_S = 0.05
# An arm and its gripper may take turns on one topic, at very different rates.
_KEPT = 200
# Messages are timed as they are taken, so a backlog would pass for news.
_QUEUE = 5
_SILENT = "was silent"
_OR_MEASURE = "or leave out --topic to record the arm as it is measured"


class _Listener:
    """Keeps messages as bytes, since most of a 1 kHz topic is never looked at. It lasts as the node does."""

    def __init__(self, node: Node, topic: str, flag: str, discovery_s: float) -> None:
        self.topic = f"/{topic.strip().strip('/')}"
        try:
            validate_full_topic_name(self.topic)
        except (InvalidTopicNameException, ValueError):
            raise BadInput(
                f"{flag}: {topic!r:.60} is no topic's name; give one such as /teleop/pose"
            ) from None
        publishers = self._publishers(node, flag, discovery_s)
        self.type_name = publishers[0].topic_type
        try:
            package, kind, name = self.type_name.split("/")
            self.kind = getattr(importlib.import_module(f"{package}.{kind}"), name)
        except (ImportError, AttributeError, ValueError):
            raise BadInput(
                f"{flag}: {self.topic} carries {self.type_name}, which is not installed here; "
                "source the workspace that has it, or give another topic"
            ) from None
        # Best effort and volatile hears every publisher, but not what a latched one said before.
        qos = QoSProfile(depth=_QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)
        offers = {(one.qos_profile.reliability, one.qos_profile.durability) for one in publishers}
        if offers == {(ReliabilityPolicy.RELIABLE, DurabilityPolicy.TRANSIENT_LOCAL)}:
            qos = QoSProfile(depth=_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._heard: deque[tuple[bytes, float]] = deque(maxlen=_KEPT)
        node.create_subscription(
            self.kind, self.topic, lambda data: self._heard.append((data, time.monotonic())), qos, raw=True
        )

    def news(self) -> Iterator[tuple[Any, float]]:
        """The messages since the last call, the newest first, each with the monotonic time of its coming."""
        taken = [self._heard.popleft() for _ in range(len(self._heard))]
        return ((deserialize_message(data, self.kind), heard_s) for data, heard_s in reversed(taken))

    def _publishers(self, node: Node, flag: str, discovery_s: float) -> list[Any]:
        deadline_s = time.monotonic() + discovery_s
        while not (publishers := node.get_publishers_info_by_topic(self.topic)):
            if time.monotonic() > deadline_s:
                others = [name for name, _ in node.get_topic_names_and_types() if name != self.topic]
                close = difflib.get_close_matches(self.topic, others, n=3, cutoff=0.3)
                fix = (
                    f"correct the name: there is {', '.join(close)}"
                    if close
                    else "check the rig's ros_domain"
                )
                raise BadInput(f"{flag}: nothing publishes {self.topic}; start the teleoperation, or {fix}")
            time.sleep(_POLL_S)
        return list(publishers)


class PoseTopic:
    """Implements `PoseFeed`. Raises BadInput if the topic, the link or the frame cannot be used.

    Args:
        link: What the poses are of, if not the fingertips.
        frame: What they are in, if not the base: a name, or the seven numbers of its pose in the base.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        robot: Robot,
        kinematics: Kinematics,
        link: str | None = None,
        frame: str | None = None,
        discovery_s: float = DISCOVERY_S,
    ) -> None:
        self._robot, self._kinematics = robot, kinematics
        self.link_from_tcp: Array = np.eye(4)
        if link is not None:
            self.link_from_tcp = invert(mount_from_link(link, "tcp", kinematics, "--poses-of"))
        self._base_from_frame = None if frame is None else _frame_pose(node, frame, kinematics, discovery_s)
        self._listener = _Listener(node, topic, "--topic", discovery_s)
        self.topic, self.foreign_frame = self._listener.topic, ""
        self._latest: tuple[Array, float] | None = None
        self.silence = _SILENT

        blank, carries = self._listener.kind(), f"--topic: {self.topic} carries {self._listener.type_name}"
        self._is_of_joints = pose_in(blank) is None
        if self._is_of_joints and joints_in(blank) is None:
            raise BadInput(f"{carries}, which holds no pose; give a topic of poses or joints, {_OR_MEASURE}")
        if self._is_of_joints and (link is not None or frame is not None):
            raise BadInput(f"{carries}, which holds joints; leave out --poses-of and --poses-in")

    def latest(self) -> tuple[Array, float] | None:
        """A message with NaN or without a rotation counts as silence."""
        for message, heard_s in self._listener.news():
            if (pose := self._pose(message)) is not None and np.isfinite(pose).all():
                self._latest, self.silence = (pose, heard_s), _SILENT
                break
            lacks = (
                f"positions of {', '.join(self._robot.joint_names)}" if self._is_of_joints else "a valid pose"
            )
            self.silence = f"sent messages without {lacks}"
        return None if self._latest is None else (self._latest[0], time.monotonic() - self._latest[1])

    def _pose(self, message: Any) -> Array | None:
        if self._is_of_joints:
            names, positions = joints_in(message) or ((), ())
            joints_rad = positions_of(self._robot.joint_names, names, positions)
            if joints_rad is None or not np.isfinite(joints_rad).all():
                return None
            return self._kinematics.tcp_pose(joints_rad)
        pose = np.asarray(pose_in(message)) @ self.link_from_tcp
        if self._base_from_frame is not None:
            return np.asarray(self._base_from_frame @ pose)
        frame = message.header.frame_id.lstrip("/") if hasattr(message, "header") else ""
        self.foreign_frame = "" if frame == self._robot.base_frame else frame
        return np.asarray(pose)


class WidthTopic:
    """Implements `WidthFeed`. `value_range` is the topic's values when open and when closed."""

    def __init__(
        self,
        node: Node,
        topic: str,
        robot: Robot,
        value_range: tuple[float, float] | None = None,
        discovery_s: float = DISCOVERY_S,
    ) -> None:
        self._listener = _Listener(node, topic, "--gripper-topic", discovery_s)
        self.topic, self._robot, self._range = self._listener.topic, robot, value_range
        self._width_m: float | None = None
        if not holds_width(self._listener.kind()):
            raise BadInput(
                f"--gripper-topic: {self.topic} carries {self._listener.type_name}, which holds no opening; "
                "give a topic of a number, a Bool or joints"
            )

    def latest(self) -> float | None:
        for message, _ in self._listener.news():
            if (width_m := width_in(message, self._robot, self._range)) is not None and np.isfinite(width_m):
                self._width_m = width_m
                break
        return self._width_m


def _frame_pose(node: Node, frame: str, kinematics: Kinematics, discovery_s: float) -> Array:
    if "," in frame:
        with suppress(ValueError):
            numbers = np.array(frame.split(","), float)
            if (
                len(numbers) == 7
                and np.isfinite(numbers).all()
                and abs(np.linalg.norm(numbers[3:]) - 1) < 0.02
            ):
                return make_pose(numbers[:3], Rotation.from_quat(numbers[3:]))
        raise BadInput(f"--poses-in: {frame!r:.60}: give X,Y,Z,QX,QY,QZ,QW, in metres and a unit quaternion")
    base = kinematics.link_names[0]
    with Transforms(node, moving=True) as transforms:
        if (pose := transforms.wait_for(base, frame, discovery_s)) is not None:
            return pose
    raise BadInput(
        f"--poses-in: TF does not join {frame!r:.60} to {base}; "
        "publish that transform, or give the frame's pose in the base as X,Y,Z,QX,QY,QZ,QW"
    )
