"""What the stand-in's arm says of itself: joint states, the wrench and TF."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from geometry_msgs.msg import PoseStamped, TransformStamped, WrenchStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Header
from tf2_msgs.msg import TFMessage

from play_core.calibration.mounting import LINK_FROM_OPTICAL
from play_core.geometry.poses import Array, invert, make_pose
from play_core.sensing import ArmState
from play_nodes.convert import pose_to_msg, poses_to_msg, sequence, time_to_msg
from play_nodes.stand_in import names
from play_rigs.kinematics import UrdfKinematics
from play_rigs.robot import Robot
from play_rigs.scene import Scene

Health = Literal["live", "silent", "frozen"]

# joint_state_broadcaster's order is that of a hash map.
_ORDER = [0, 2, 5, 6, 1, 3, 4]
_FINGERS_PERIOD_S, _TF_PERIOD_S, _TELEOP_PERIOD_S = 0.05, 0.1, 0.02
_BODY_FROM_OPTICAL = make_pose([0, 0.015, 0]) @ LINK_FROM_OPTICAL


class Broadcaster:
    """With `placed`, TF also says where the cameras are.

    Attributes:
        health: Frozen joint states keep their positions, and get fresh stamps.
        extra_force_n: Added to the wrench.
    """

    def __init__(
        self, node: Node, scene: Scene, robot: Robot, kinematics: UrdfKinematics, placed: bool
    ) -> None:
        self.health: Health = "live"
        self.has_wrench = True
        self.extra_force_n = 0.0
        self._robot, self._kinematics = robot, kinematics
        self._joints = node.create_publisher(JointState, names.JOINT_STATES, 10)
        self._fingers = node.create_publisher(JointState, names.GRIPPER_STATES, 1)
        self._wrench = node.create_publisher(WrenchStamped, names.WRENCH, qos_profile_sensor_data)
        self._tf = node.create_publisher(TFMessage, "/tf", 10)
        self._teleop_pose = node.create_publisher(PoseStamped, names.TELEOP_POSE, 10)
        self._teleop_width = node.create_publisher(Float64, names.TELEOP_WIDTH, 10)
        self._shown: ArmState | None = None
        self._sent_s: dict[Any, float] = {}

        joints = robot.read_urdf().findall("joint")
        fixed = {
            child.get("link")
            for joint in joints
            if joint.get("type") == "fixed"
            for child in joint.iter("child")
        }
        self._moving = [link for link in kinematics.parent_names if link not in fixed]
        still = self._links(
            [link for link in kinematics.parent_names if link in fixed], kinematics.home_rad, 0.0
        )
        for name, camera in names.camera_names(scene).items():
            still.append((camera.body_frame, camera.optical_frame, _BODY_FROM_OPTICAL))
            if placed:
                sensor = scene.cameras[name]
                pose = sensor.calibrated(make_pose([0, 0, 0])).base_from_camera @ invert(_BODY_FROM_OPTICAL)
                still.append(
                    (robot.tcp_frame if sensor.mount == "tcp" else robot.base_frame, camera.body_frame, pose)
                )
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_publisher(TFMessage, "/tf_static", latched).publish(
            _tf(node.get_clock().now().to_msg(), still)
        )

    def publish(self, state: ArmState, stamp_s: float) -> None:
        header = Header(stamp=time_to_msg(stamp_s), frame_id=self._robot.base_frame)
        if self.has_wrench:
            wrench = WrenchStamped(header=header)
            # The simulated arm knows only the force's size.
            wrench.wrench.force.z = state.contact_force_n + self.extra_force_n
            self._wrench.publish(wrench)
        if self.health == "silent":
            return
        shown = self._shown = self._shown if self._shown and self.health == "frozen" else state
        self._joints.publish(
            JointState(
                header=header,
                name=[names.JOINTS[joint] for joint in _ORDER],
                position=sequence(shown.positions_rad[_ORDER]),
                velocity=sequence(shown.velocities_rad_s[_ORDER]),
                effort=sequence(shown.torques_nm[_ORDER]),
            )
        )
        if self._is_due(self._fingers, stamp_s, _FINGERS_PERIOD_S):
            halves_m = [shown.gripper_width_m / 2] * 2
            self._fingers.publish(JointState(header=header, name=list(names.FINGERS), position=halves_m))
        if self._is_due(self._tf, stamp_s, _TF_PERIOD_S) and self._tf.get_subscription_count():
            self._tf.publish(
                _tf(header.stamp, self._links(self._moving, shown.positions_rad, shown.gripper_width_m))
            )

    def publish_teleoperation(self, state: ArmState, stamp_s: float) -> None:
        if self._is_due(self._teleop_pose, stamp_s, _TELEOP_PERIOD_S):
            header = Header(stamp=time_to_msg(stamp_s), frame_id=self._robot.base_frame)
            self._teleop_pose.publish(PoseStamped(header=header, pose=pose_to_msg(state.base_from_tcp)))
            self._teleop_width.publish(Float64(data=state.gripper_width_m))

    def _is_due(self, publisher: Any, stamp_s: float, period_s: float) -> bool:
        if is_due := abs(stamp_s - self._sent_s.get(publisher, 0.0)) > period_s - 1e-3:
            self._sent_s[publisher] = stamp_s
        return is_due

    def _links(
        self, links: Iterable[str], positions_rad: Array, width_m: float
    ) -> list[tuple[str, str, Array]]:
        kinematics, parents = self._kinematics, self._kinematics.parent_names
        poses = dict(zip(kinematics.link_names, kinematics.link_poses(positions_rad, width_m), strict=True))
        return [(parents[link], link, invert(poses[parents[link]]) @ poses[link]) for link in links]


def _tf(stamp: Any, links: list[tuple[str, str, Array]]) -> Any:
    """`links` are parent, child and the child's pose."""
    message = TFMessage()
    for (parent, child, _), pose in zip(
        links, poses_to_msg(np.array([link[2] for link in links])), strict=True
    ):
        one = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
        shift, one.transform.rotation = one.transform.translation, pose.orientation
        shift.x, shift.y, shift.z = pose.position.x, pose.position.y, pose.position.z
        message.transforms.append(one)
    return message
