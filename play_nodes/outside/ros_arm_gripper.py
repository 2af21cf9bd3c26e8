"""A gripper behind a `GripperCommand` action."""

import threading
import time

from control_msgs.action import GripperCommand
from rclpy.node import Node

from play_core.errors import PlayError
from play_nodes.calls import SteadyActionClient
from play_nodes.outside.joints import JointFeed
from play_nodes.outside.ros_arm_goals import Goal
from play_rigs.hardware.ros_arm_settings import RosArmSettings

# franka_gripper refuses anything over the width that it measured on homing, which may be just under 80 mm.
_OPEN_SHARE = 0.996
# Of the opening: nearer than this counts as there, or as not having moved.
_NEAR_SHARE = 0.02
_STILL_M = 0.0002
_STILL_S = 0.06
_POLL_S = 0.01


class RosGripper:
    """Goes by what the fingers did, since a good grasp is reported as aborted or stalled by most servers."""

    def __init__(self, node: Node, settings: RosArmSettings, feed: JointFeed, opening_force_n: float) -> None:
        self.client = SteadyActionClient(node, GripperCommand, settings.gripper_action)
        self._settings, self._feed, self._opening_force_n = settings, feed, opening_force_n
        self._name = f"the gripper at {settings.gripper_action}"
        self._closed, fully_open = settings.gripper_commands or (feed.travel[0][0], feed.travel[-1][0])
        self._open = self._closed + _OPEN_SHARE * (fully_open - self._closed)
        self._max_opening_m = feed.travel[-1][1]
        self._lock = threading.Lock()

    def grip(self, force_n: float | None) -> None:
        """As `ArmLink.grip`."""
        if force_n is not None and not 0 < force_n < float("inf"):
            raise PlayError(f"the gripper cannot grasp with {force_n} N")
        with self._lock:
            deadline_s = time.monotonic() + self._settings.grip_timeout_s
            before_m = self._feed.latest().gripper_width_m
            self._command(force_n, deadline_s)
            after_m, near_m = self._settled_width_m(deadline_s), _NEAR_SHARE * self._max_opening_m
        is_open = after_m > self._max_opening_m - near_m
        has_failed = after_m < before_m + near_m and not is_open if force_n is None else is_open
        if has_failed:
            raise PlayError(
                f"{self._name} did not {'open' if force_n is None else 'close'}, and is {after_m * 1000:.1f} "
                "mm wide; home it, and check arm.gripper_travel and arm.gripper_commands"
            )

    def _command(self, force_n: float | None, deadline_s: float) -> None:
        request = GripperCommand.Goal()
        request.command.position = float(self._open if force_n is None else self._closed)
        # ros2_control's gripper controller takes an effort of 0 at its word.
        request.command.max_effort = float(force_n or self._opening_force_n)
        self._require_server()
        goal = Goal(self.client, request)
        while not goal.ended.wait(5 * _POLL_S):
            self._require_server()
            if time.monotonic() > deadline_s:
                goal.cancel()
                raise PlayError(f"{self._name} did not finish within arm.grip_timeout_s; check its driver")
        if goal.status is None:
            raise PlayError(f"{self._name} rejected the command; activate its controller")

    def _require_server(self) -> None:
        if not self.client.server_is_ready():
            raise PlayError(f"{self._name} has vanished; start its driver again")

    def _settled_width_m(self, deadline_s: float) -> float:
        """The width once it holds still, in states that came after the goal's result."""
        since_s, width_m = time.time(), -1.0
        while time.monotonic() < deadline_s:
            sample = self._feed.latest()
            if sample.gripper_heard_s > since_s:
                if abs(sample.gripper_width_m - width_m) > _STILL_M:
                    since_s, width_m = sample.gripper_heard_s, sample.gripper_width_m
                elif sample.gripper_heard_s > since_s + _STILL_S:
                    return sample.gripper_width_m
            time.sleep(_POLL_S)
        raise PlayError(f"{self._name} did not settle within arm.grip_timeout_s; check its driver")
