"""A small TF listener. It knows the latest transform of each frame, and keeps no history."""

import threading
import time
from typing import Any, NamedTuple, Self

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from play_core.geometry.poses import Array, invert, make_pose

_QUEUE = 100


class _Edge(NamedTuple):
    parent: str
    transform: Any


class Transforms:
    """Hears /tf_static and, with `moving`, /tf too, which costs more. Close it, or use it in `with`."""

    def __init__(self, node: Node, moving: bool = False) -> None:
        self._edges: dict[str, _Edge] = {}
        self._parents: dict[str, set[str]] = {}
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
            return {*self._edges, *(edge.parent for edge in self._edges.values())}

    def conflicts(self) -> dict[str, set[str]]:
        """The frames that have been given more than one parent, with those parents."""
        with self._changed:
            return {child: set(parents) for child, parents in self._parents.items() if len(parents) > 1}

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root of its tree."""
        chain = [frame.lstrip("/")]
        with self._changed:
            while (edge := self._edges.get(chain[-1])) and edge.parent not in chain:
                chain.append(edge.parent)
        return chain

    def lookup(self, target: str, source: str) -> Array | None:
        """`target_from_source`, or None if nothing joins them yet."""
        with self._changed:
            ups, downs = self.ancestors(source), self.ancestors(target)
            if (common := next((frame for frame in ups if frame in downs), None)) is None:
                return None
            return invert(self._along(downs[: downs.index(common)])) @ self._along(ups[: ups.index(common)])

    def wait_for(self, target: str, source: str, timeout_s: float) -> Array | None:
        deadline_s = time.monotonic() + timeout_s
        with self._changed:
            while (pose := self.lookup(target, source)) is None and time.monotonic() < deadline_s:
                self._changed.wait(deadline_s - time.monotonic())
        return pose

    def _along(self, chain: list[str]) -> Array:
        pose = np.eye(4)
        for frame in chain:
            t, q = self._edges[frame].transform.translation, self._edges[frame].transform.rotation
            pose = make_pose([t.x, t.y, t.z], Rotation.from_quat([q.x, q.y, q.z, q.w])) @ pose
        return pose

    def _on_message(self, message: Any) -> None:
        with self._changed:
            for stamped in message.transforms:
                t, q = stamped.transform.translation, stamped.transform.rotation
                # As tf2 does, pass over NaN and quaternions that are not of unit length.
                if abs(q.x**2 + q.y**2 + q.z**2 + q.w**2 - 1) < 0.02 and np.isfinite(t.x + t.y + t.z):
                    child, parent = stamped.child_frame_id.lstrip("/"), stamped.header.frame_id.lstrip("/")
                    self._edges[child] = _Edge(parent, stamped.transform)
                    self._parents.setdefault(child, set()).add(parent)
            self._changed.notify_all()
