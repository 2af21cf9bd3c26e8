"""An arm's joint states and contact force, from ROS topics, and never stale."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from play_core.errors import BadInput, PlayError
from play_core.fingers import width_at_m
from play_core.geometry.poses import Array
from play_nodes.convert import time_from_msg
from play_rigs.hardware.ros_arm_settings import RosArmSettings
from play_rigs.robot import Robot

# Best effort hears both kinds of publisher.
_QOS = QoSProfile(depth=40, reliability=ReliabilityPolicy.BEST_EFFORT)
# franka_gripper reports at 15 Hz.
_GRIPPER_PATIENCE = 4
_OFFSET_WINDOW_S = 5.0
# After a message's encoding and stamp come its frame and its first names.
_NAMES = slice(12, 64)


@dataclass(frozen=True, eq=False)
class Sample:
    """`stamp_s` is on the controller's clock, and adding `offset_s` puts it on this machine's."""

    stamp_s: float
    offset_s: float
    positions_rad: Array
    velocities_rad_s: Array
    torques_nm: Array
    gripper_width_m: float
    gripper_heard_s: float
    contact_force_n: float


@dataclass(frozen=True)
class _Value:
    """`heard_s` is when the stamp last changed, in this machine's Unix time."""

    topic: str
    stamp_s: float
    heard_s: float
    value: float
    rate: float = 0.0
    effort: float = 0.0


class JointFeed:
    """Takes messages when asked and decodes only the newest, as a callback at 1 kHz would use up a core.

    Args:
        node: One that nothing spins.
    """

    def __init__(self, node: Node, settings: RosArmSettings, robot: Robot) -> None:
        self.joint_names = settings.joint_names or robot.joint_names
        if len(self.joint_names) != len(robot.joint_names):
            raise BadInput(
                f"the rig's arm.joint_names: has {len(self.joint_names)} names; give one for each of "
                f"{', '.join(robot.joint_names)}, or null for those"
            )
        self.travel = settings.gripper_travel or robot.travel
        if not math.isclose(self.travel[-1][1], robot.max_opening_m, abs_tol=1e-4):
            raise BadInput(
                f"the rig's arm.gripper_travel: must end at the robot's opening, {robot.max_opening_m:g} m"
            )
        self._gripper_joint = settings.gripper_joint or robot.finger_joint_names[0]
        self._settings = settings
        self._lock = threading.Lock()
        self._joints: dict[str, _Value] = {}
        self._force: _Value | None = None
        self._delays_s: deque[tuple[float, float]] = deque()

        def subscribe(kind: Any, topic: str) -> Any:
            return node.create_subscription(kind, topic, lambda _: None, _QOS, raw=True)

        self._states = {topic: subscribe(JointState, topic) for topic in settings.joint_state_topics}
        self._wrench = subscribe(WrenchStamped, settings.wrench_topic) if settings.senses_force else None

    def latest(self) -> Sample:
        """Raises PlayError if any part is missing, stale, not finite or stamped by a wrong clock."""
        with self._lock:
            now_s = time.time()
            self._take()
            if absent := self._absent():
                raise PlayError(absent)
            arm, finger = [self._joints[name] for name in self.joint_names], self._joints[self._gripper_joint]
            oldest, stale_s = min(arm, key=lambda joint: joint.stamp_s), self._settings.stale_s
            for joint in arm:
                _require(joint, "the arm's joint states", now_s - joint.heard_s, stale_s)
            _require(finger, "the gripper's states", now_s - finger.heard_s, _GRIPPER_PATIENCE * stale_s)
            if self._force:
                _require(self._force, "the contact forces", now_s - self._force.heard_s, stale_s)
            offset_s = self._offset_s(oldest.topic)
            _require(oldest, "the arm's joint states", now_s - offset_s - oldest.stamp_s, stale_s)
            return Sample(
                oldest.stamp_s,
                offset_s,
                np.array([joint.value for joint in arm]),
                np.array([joint.rate for joint in arm]),
                np.array([joint.effort for joint in arm]),
                width_at_m(self.travel, finger.value),
                finger.heard_s,
                self._force.value if self._force else 0.0,
            )

    def _absent(self) -> str | None:
        topics = ", ".join(self._states)
        if not self._joints:
            return f"no joint states on {topics}; start the driver, or correct arm.joint_state_topics"
        for field, names in (("joint_names", self.joint_names), ("gripper_joint", [self._gripper_joint])):
            for name in names:
                if name not in self._joints:
                    return (
                        f"{name} is not among the joints on {topics} ({', '.join(self._joints)}); "
                        f"correct arm.{field} (null is as in the robot's file) or arm.joint_state_topics"
                    )
        if self._wrench and not self._force:
            return (
                f"no contact force on {self._settings.wrench_topic}; correct arm.wrench_topic, "
                "or set it to `none` to play with no force limit"
            )
        return None

    def _offset_s(self, topic: str) -> float:
        """The least delay of late from stamp to arrival, which is all but wholly the clocks' difference."""
        offset_s = self._delays_s[0][1]
        if abs(offset_s) > self._settings.max_clock_offset_s:
            raise PlayError(
                f"the stamps on {topic} are {abs(offset_s):.2f} s {'behind' if offset_s > 0 else 'ahead of'} "
                "this machine's clock; synchronise the clocks with chrony, and turn use_sim_time off"
            )
        return offset_s

    def _take(self) -> None:
        for topic, subscription in self._states.items():
            for message, heard_s in _newest(subscription):
                self._note_joints(topic, message, heard_s)
        for message, heard_s in _newest(self._wrench) if self._wrench else ():
            stamp_s, force = time_from_msg(message.header.stamp), message.wrench.force
            if _is_news(self._force, stamp_s):
                size_n = math.hypot(force.x, force.y, force.z)
                self._force = _Value(self._settings.wrench_topic, stamp_s, heard_s, size_n)

    def _note_joints(self, topic: str, message: Any, heard_s: float) -> None:
        stamp_s, topics = time_from_msg(message.header.stamp), self._settings.joint_state_topics
        for index, (name, position) in enumerate(zip(message.name, message.position, strict=False)):
            old = self._joints.get(name)
            if old and (topics.index(old.topic) < topics.index(topic) or not _is_news(old, stamp_s)):
                continue
            # Both lists are optional, and ros2_control fills in NaN for an interface that a joint lacks.
            rate, effort = (
                values[index] if index < len(values) and math.isfinite(values[index]) else None
                for values in (message.velocity, message.effort)
            )
            if rate is None and old and stamp_s > old.stamp_s:
                rate = (position - old.value) / (stamp_s - old.stamp_s)
            self._joints[name] = _Value(topic, stamp_s, heard_s, position, rate or 0.0, effort or 0.0)
            if name == self.joint_names[0]:
                self._note_delay(heard_s, heard_s - stamp_s)

    def _note_delay(self, heard_s: float, delay_s: float) -> None:
        """Keep the window's least delay first."""
        delays_s = self._delays_s
        while delays_s and delays_s[-1][1] >= delay_s:
            delays_s.pop()
        delays_s.append((heard_s, delay_s))
        while abs(heard_s - delays_s[0][0]) > _OFFSET_WINDOW_S:
            delays_s.popleft()


def _is_news(old: _Value | None, stamp_s: float) -> bool:
    """Some drivers of grippers and sensors leave the stamp at zero."""
    return old is None or stamp_s != old.stamp_s or stamp_s == 0


def _require(value: _Value, what: str, age_s: float, limit_s: float) -> None:
    if age_s > limit_s:
        raise PlayError(f"{what} on {value.topic} are stale, {age_s:.2f} s old; check their driver")
    if not math.isfinite(value.value):
        raise PlayError(f"{what} on {value.topic} are not finite; check their driver")


def _newest(subscription: Any) -> list[tuple[Any, float]]:
    """The newest waiting message of each kind, as arm and gripper may share a topic, and when it came."""
    newest = {}
    with subscription.handle:
        for _ in range(2 * _QOS.depth):
            if (taken := subscription.handle.take_message(subscription.msg_type, True)) is None:
                break
            data, info = taken
            # Not every middleware notes when a message came.
            newest[len(data), data[_NAMES]] = data, (info.get("received_timestamp") or time.time_ns()) / 1e9
    return [
        (deserialize_message(data, subscription.msg_type), heard_s)
        for data, heard_s in sorted(newest.values(), key=lambda taken: taken[1])
    ]
