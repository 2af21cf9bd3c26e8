"""Answers each joint state, once the poses of a period before it have come, with joint targets."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from play_core.dexterity.goals import Route
from play_core.dexterity.hand import PERIOD_S, Hand
from play_core.dexterity.pilot import Pilot
from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_nodes.convert import pose_from_msg, sequence, time_from_msg
from play_nodes.dexterous import topics


class PolicyNode(Node):
    """After a gap in the stamps it begins anew, and takes the hand to be open."""

    def __init__(self, hand: Hand, act: Callable[[Array], Array], depth_m: float) -> None:
        super().__init__("dexterous_policy")
        self._hand, self._act, self._depth_m = hand, act, depth_m
        self._publisher, self._latest = self.create_publisher(*topics.TARGETS, topics.DEPTH), dict[str, Any]()
        self._answer: Any = None
        for kind, name in (topics.JOINTS, topics.PART, topics.SEAT):
            self.create_subscription(kind, name, partial(self._hear, name), topics.DEPTH)

    def _hear(self, topic: str, message: Any) -> None:
        self._latest[topic] = message
        state, part, seat = (self._latest.get(name) for _, name in (topics.JOINTS, topics.PART, topics.SEAT))
        if not (state and part and seat):
            return
        stamp_s = time_from_msg(state.header.stamp)
        if any(
            abs(stamp_s - PERIOD_S - time_from_msg(one.header.stamp)) > PERIOD_S / 2 for one in (part, seat)
        ):
            return
        periods = (
            round((stamp_s - time_from_msg(self._answer.header.stamp)) / PERIOD_S) if self._answer else -1
        )
        if periods:
            targets = self._targets(state, pose_from_msg(part.pose), pose_from_msg(seat.pose), periods != 1)
            self._answer = JointState(
                header=state.header, name=self._hand.joint_names, position=sequence(targets)
            )
        if periods or message is state:
            self._publisher.publish(self._answer)

    def _targets(self, state: Any, seen: Array, seat: Array, is_new: bool) -> Array:
        positions, names = dict(zip(state.name, state.position, strict=False)), self._hand.joint_names
        if different := sorted(positions.keys() ^ set(names)):
            raise BadInput(
                f"{topics.JOINTS[1]}: is of another hand than the checkpoint's; only one has {different[0]}"
            )
        if not np.isfinite(joints := np.array([positions[name] for name in names])).all():
            raise BadInput(f"{topics.JOINTS[1]}: has a position that is not a finite number")
        if is_new:
            self._pilot, self._route = Pilot(self._hand, joints), Route(seat, self._depth_m, seen)
        self._pilot.sense(joints, seen)
        observation = self._pilot.observation(self._route.goal(seen, self._pilot.part))
        return self._pilot.targets(self._act(observation))
