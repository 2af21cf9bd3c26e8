"""What the stand-in calls things: franka_ros2's names, and those of three unlike camera drivers."""

from dataclasses import dataclass
from itertools import cycle
from typing import Literal

from play_rigs.scene import Scene

TRAJECTORY_ACTION = "/fr3_arm_controller/follow_joint_trajectory"
GRIPPER_ACTION = "/franka_gripper/gripper_action"
JOINT_STATES = "/joint_states"
GRIPPER_STATES = "/franka_gripper/joint_states"
WRENCH = "/franka_robot_state_broadcaster/external_wrench_in_base_frame"
RECOVERY = "/stand_in/recover"
TELEOP_POSE = "/teleop/pose"
TELEOP_WIDTH = "/teleop/width"

JOINTS = tuple(f"fr3_joint{number}" for number in range(1, 8))
FINGERS = ("fr3_finger_joint1", "fr3_finger_joint2")

Style = Literal["realsense", "zed", "compressed"]
_TOPICS: dict[Style, tuple[str, str, str]] = {
    "realsense": ("color/image_raw", "aligned_depth_to_color/image_raw", "color/camera_info"),
    "zed": ("rgb/color/rect/image", "depth/depth_registered", "rgb/color/rect/camera_info"),
    "compressed": ("image_raw/compressed", "depth/image_raw/compressedDepth", "camera_info"),
}


@dataclass(frozen=True)
class CameraNames:
    style: Style
    color_topic: str
    depth_topic: str
    info_topic: str
    body_frame: str
    optical_frame: str


def camera_names(scene: Scene) -> dict[str, CameraNames]:
    """The scene's cameras take the styles in turn."""
    names = {}
    for name, style in zip(scene.cameras, cycle(_TOPICS)):
        word = name.replace("-", "_") if name[0].isalpha() else f"camera_{name.replace('-', '_')}"
        color, depth, info = (f"/{word}/{topic}" for topic in _TOPICS[style])
        names[name] = CameraNames(style, color, depth, info, f"{word}_link", f"{word}_optical_frame")
    return names
