"""A small TF listener: a `FrameTree` that a node keeps up to date, for any thread to ask."""

import threading
import time
from typing import Any, Self

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from play_core.geometry.frames import FrameTree
from play_core.geometry.poses import Array

_QUEUE = 100


class Transforms:
    """Hears /tf_static and, with `moving`, /tf too, which costs more. Close it, or use it in `with`."""

    def __init__(self, node: Node, moving: bool = False) -> None:
        self._tree = FrameTree()
        self._changed = threading.Condition()
        topics = {"/tf_static": QoSProfile(depth=_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)}
        if moving:
            topics["/tf"] = QoSProfile(depth=_QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)
        subscriptions = [
            node.create_subscription(TFMessage, topic, self._on_message, qos) for topic, qos in topics.items()
        ]

        def unsubscribe() -> None:
            for subscription in subscriptions:
                node.destroy_subscription(subscription)
            node.destroy_guard_condition(self._closing)

        # So that the node's own thread does it, which may be using them.
        self._closing = node.create_guard_condition(unsubscribe)
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._closing.trigger()

    def frames(self) -> set[str]:
        with self._changed:
            return self._tree.frames()

    def conflicts(self) -> dict[str, set[str]]:
        with self._changed:
            return self._tree.conflicts()

    def ancestors(self, frame: str) -> list[str]:
        with self._changed:
            return self._tree.ancestors(frame)

    def lookup(self, target: str, source: str) -> Array | None:
        with self._changed:
            return self._tree.lookup(target, source)

    def wait_for(self, target: str, source: str, timeout_s: float) -> Array | None:
        deadline_s = time.monotonic() + timeout_s
        with self._changed:
            while (pose := self.lookup(target, source)) is None and time.monotonic() < deadline_s:
                self._changed.wait(deadline_s - time.monotonic())
        return pose

    def _on_message(self, message: Any) -> None:
        with self._changed:
            self._tree.update(message.transforms)
            self._changed.notify_all()
