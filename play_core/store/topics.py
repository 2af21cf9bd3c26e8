"""The topics that are recorded. Every message has a stamp in rig time."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from play_core.errors import BadInput
from play_core.store.cdr import TF_TYPE, VERDICT_TYPE

_IMAGE = "sensor_msgs/msg/CompressedImage"
_INFO = "sensor_msgs/msg/CameraInfo"


class Topic(NamedTuple):
    name: str
    type: str

    @property
    def is_sensed(self) -> bool:
        """Whether its stamps are of things that have happened, and not of things that are due."""
        return self in ARM_TOPICS or self.name.startswith("/camera/")


JOINT_STATES = Topic("/joint_states", "sensor_msgs/msg/JointState")
TCP_POSE = Topic("/tcp_pose", "geometry_msgs/msg/PoseStamped")
TF = Topic("/tf", TF_TYPE)
JOINT_COMMAND = Topic("/command/joint_trajectory", "trajectory_msgs/msg/JointTrajectory")
TCP_COMMAND = Topic("/command/tcp_pose", "geometry_msgs/msg/PoseStamped")
GRIPPER_COMMAND = Topic("/command/gripper", "sensor_msgs/msg/JointState")
ANCHORS = Topic("/play/anchors", "geometry_msgs/msg/PoseArray")
PATH = Topic("/play/path", "nav_msgs/msg/Path")
VERDICT = Topic("/play/verdict", VERDICT_TYPE)

ARM_TOPICS = (JOINT_STATES, TCP_POSE, TF)
COMMAND_TOPICS = (JOINT_COMMAND, TCP_COMMAND, GRIPPER_COMMAND)
PLAY_TOPICS = (ANCHORS, PATH, VERDICT)


class CameraTopics(NamedTuple):
    """A camera's small stream, and the full-size snapshots from before and after each attempt."""

    image: Topic
    info: Topic
    depth: Topic
    snapshot_image: Topic
    snapshot_depth: Topic
    snapshot_info: Topic

    def stream(self, has_depth: bool) -> tuple[Topic, ...]:
        return self[: 2 + has_depth]

    @property
    def snapshot(self) -> tuple[Topic, ...]:
        return self[3:]


def check_camera_name(camera: str, source: Path | str) -> None:
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", camera):
        raise BadInput(f"{source}: cameras.{camera}: cannot name a ROS topic; use letters, digits and _")


def camera_topics(camera: str) -> CameraTopics:
    prefix = f"/camera/{camera}"
    return CameraTopics(
        Topic(f"{prefix}/color/image_raw/compressed", _IMAGE),
        Topic(f"{prefix}/color/camera_info", _INFO),
        Topic(f"{prefix}/depth/image_raw/compressedDepth", _IMAGE),
        Topic(f"{prefix}/snapshot/color/compressed", _IMAGE),
        Topic(f"{prefix}/snapshot/depth/compressedDepth", _IMAGE),
        Topic(f"{prefix}/snapshot/camera_info", _INFO),
    )


def camera_of(topic_name: str) -> str:
    return topic_name.split("/")[2]


def optical_frame(camera: str) -> str:
    return f"{camera}_optical_frame"


def recorded_topics(cameras: Iterable[str], streams_depth: bool = False) -> list[Topic]:
    each = map(camera_topics, cameras)
    of_cameras = [topic for one in each for topic in (*one.stream(streams_depth), *one.snapshot)]
    return [*ARM_TOPICS, *COMMAND_TOPICS, *PLAY_TOPICS, *of_cameras]
