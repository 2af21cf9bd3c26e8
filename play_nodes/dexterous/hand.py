"""The hand in MuJoCo, with its tracker. It advances one period for each set of targets."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from play_core.dexterity.hand import PERIOD_S
from play_core.errors import Interrupted, PlayError
from play_nodes.convert import pose_to_msg, sequence, time_to_msg
from play_nodes.dexterous import topics
from play_rigs.dexterity.environments import AssembleEnv

_START_S, _ANSWER_S, _AGAIN_S, _PAUSE_S = 120.0, 10.0, 0.2, 1.0


class HandNode(Node):
    """`check` is called while it waits, and raises to end that."""

    def __init__(self, world: AssembleEnv, is_real_time: bool, check: Callable[[], None]) -> None:
        super().__init__("dexterous_hand")
        self._world, self._is_real_time, self._check = world, is_real_time, check
        self._joints, self._part, self._seat = (
            self.create_publisher(*topic, topics.DEPTH) for topic in (topics.JOINTS, topics.PART, topics.SEAT)
        )
        self.create_subscription(*topics.TARGETS, self._hear, topics.DEPTH)
        self._stamp_s, self._patience_s = 0.0, _START_S
        self._heard: Any = None

    def trial(self, seed: int) -> bool:
        """The referee's verdict. A pause in the stamps tells the policy that it begins anew."""
        info = self._world.reset(seed=seed)[1]
        self._stamp_s += _PAUSE_S
        while "success" not in info:
            due_s, self._stamp_s = time.monotonic() + PERIOD_S, self._stamp_s + PERIOD_S
            info = self._world.step_to(self._ask())[-1]
            time.sleep(max(due_s - time.monotonic(), 0) * self._is_real_time)
        return bool(info["success"])

    def _ask(self) -> Any:
        """It is said again until it is answered, since discovery takes a while."""
        world, names, deadline_s = (
            self._world,
            self._world.hand.joint_names,
            time.monotonic() + self._patience_s,
        )
        now, then = (
            Header(stamp=time_to_msg(self._stamp_s - age_s), frame_id=topics.FRAME) for age_s in (0, PERIOD_S)
        )
        again_s = 0.0
        while not (self._heard and self._heard.header.stamp == now.stamp):
            self._check()
            if not rclpy.ok():
                raise Interrupted
            if (now_s := time.monotonic()) > deadline_s:
                raise PlayError(f"nothing has answered on {topics.TARGETS[1]} in {self._patience_s:g} s")
            if now_s > again_s:
                again_s = now_s + _AGAIN_S
                self._seat.publish(PoseStamped(header=then, pose=pose_to_msg(world.seat)))
                self._part.publish(PoseStamped(header=then, pose=pose_to_msg(world.simulator.seen)))
                self._joints.publish(
                    JointState(header=now, name=names, position=sequence(world.simulator.joints))
                )
            rclpy.spin_once(self, timeout_sec=_AGAIN_S)
        self._patience_s, targets = _ANSWER_S, dict(zip(self._heard.name, self._heard.position, strict=False))
        if lacking := [name for name in names if not np.isfinite(targets.get(name, np.nan))]:
            raise PlayError(f"{topics.TARGETS[1]}: has no finite position for {lacking[0]}")
        return np.array([targets[name] for name in names])

    def _hear(self, targets: Any) -> None:
        self._heard = targets
