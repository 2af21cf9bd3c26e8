"""Action goals that any thread can look at without waiting, and the one that carries a path."""

import threading
import time
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from trajectory_msgs.msg import JointTrajectoryPoint

from play_core.geometry.poses import Array
from play_core.motion.rates import PERIOD_S
from play_nodes.convert import sequence, time_to_msg


class Goal:
    """One goal, from when it is sent. The client's node must be spun by some other thread.

    Attributes:
        accepted: None until the server has answered.
        status: A `GoalStatus`, once the goal has ended.
        heard_s: When it was sent or cancelled, or the server last said anything about it, in monotonic time.
    """

    def __init__(self, client: Any, request: Any) -> None:
        self.accepted: bool | None = None
        self.status: int | None = None
        self.result: Any = None
        self.feedback: Any = None
        self.answered, self.ended = threading.Event(), threading.Event()
        self.heard_s = time.monotonic()
        self._lock = threading.Lock()
        self._handle: Any = None
        self._is_cancelled = False
        client.send_goal_async(request, self._on_feedback).add_done_callback(self._on_answer)

    @property
    def succeeded(self) -> bool:
        return bool(self.status == GoalStatus.STATUS_SUCCEEDED)

    @property
    def was_cancelled(self) -> bool:
        return bool(self.status == GoalStatus.STATUS_CANCELED)

    def cancel(self) -> None:
        """Now, or else as soon as the server accepts it."""
        with self._lock:
            if self._handle is not None and not self._is_cancelled and not self.ended.is_set():
                self.heard_s = time.monotonic()
                self._handle.cancel_goal_async()
            self._is_cancelled = True

    def _on_answer(self, future: Any) -> None:
        handle = future.result()
        with self._lock:
            if handle.accepted:
                self._handle = handle
                if self._is_cancelled:
                    handle.cancel_goal_async()
                handle.get_result_async().add_done_callback(self._on_result)
            else:
                self.ended.set()
        self.heard_s, self.accepted = time.monotonic(), handle.accepted
        self.answered.set()

    def _on_feedback(self, message: Any) -> None:
        self.heard_s, self.feedback = time.monotonic(), message.feedback

    def _on_result(self, future: Any) -> None:
        self.result, self.status = future.result().result, future.result().status
        self.ended.set()


def trajectory_goal(
    joint_names: tuple[str, ...], path_rad: Array, first_row: int, stamp_s: float, lead_in_s: float = 0.0
) -> Any:
    """The path from `first_row`, which is due `lead_in_s` after `stamp_s`. A stamp of 0 means on arrival.

    The controller joins points by cubics, and cubics through the rows themselves would overshoot the
    acceleration that the gate checked. So the points lie on the B-spline of the rows, which cannot. It is
    within 0.3 mrad of them, and runs from row -1 to one after the last.
    """
    rows_rad = path_rad.take(np.arange(first_row - 1, len(path_rad) + 2), axis=0, mode="clip")
    before, middle, after = rows_rad[:-2], rows_rad[1:-1], rows_rad[2:]
    positions_rad = middle + (before - 2 * middle + after) / 6
    velocities_rad_s = (after - before) / (2 * PERIOD_S)
    request = FollowJointTrajectory.Goal()
    request.trajectory.header.stamp = time_to_msg(stamp_s)
    request.trajectory.joint_names = list(joint_names)
    for index, (position_rad, velocity_rad_s) in enumerate(zip(positions_rad, velocities_rad_s, strict=True)):
        seconds, nanoseconds = divmod(round((lead_in_s + index * PERIOD_S) * 1e9), 10**9)
        request.trajectory.points.append(
            JointTrajectoryPoint(
                positions=sequence(position_rad),
                velocities=sequence(velocity_rad_s),
                time_from_start=Duration(sec=seconds, nanosec=nanoseconds),
            )
        )
    return request
