"""Subscribes to a camera's topics with whatever type and QoS their publishers have."""

import difflib
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
INFO_TYPES = {"sensor_msgs/msg/CameraInfo": CameraInfo}

_TRANSPORTS = ("compressed", "compressedDepth")
_QUEUE = 5


class Follower:
    """Passes on each message's bytes and type. Only the node's own thread may call `update` and `close`.

    A reliable subscriber hears nothing from a best-effort publisher, and a best-effort one loses every
    large image of which a fragment is dropped. So it subscribes anew whenever the publishers change.
    """

    def __init__(
        self, node: Node, topic: str, types: dict[str, Any], on_message: Callable[[bytes, str], None]
    ) -> None:
        self.topic = topic
        self.offered_types: set[str] = set()
        self.publisher_count = 0
        self._node, self._types, self._on_message = node, types, on_message
        self._subscription: Any = None
        self._terms: tuple[str, bool, bool] | None = None

    def update(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        self.publisher_count = len(publishers)
        self.offered_types = {publisher.topic_type for publisher in publishers}
        if not (known := sorted(self.offered_types & set(self._types))):
            return
        kind, offers = known[0], [publisher.qos_profile for publisher in publishers]
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        if (terms := (kind, reliable, latched)) == self._terms:
            return
        self.close()
        qos = QoSProfile(
            depth=_QUEUE,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._subscription = self._node.create_subscription(
            self._types[kind], self.topic, lambda data: self._on_message(data, kind), qos, raw=True
        )
        self._terms = terms

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._terms = None

    def silence(self, field: str) -> str:
        """The likely cause of hearing nothing, and the fix. `field` is the setting that names the topic."""
        if self.offered_types - set(self._types):
            return f"it carries {' and '.join(sorted(self.offered_types))}; correct {field}"
        if self.offered_types:
            fix = "restart its driver, or plug it in again"
            if self._terms and not self._terms[1]:
                fix += "; it is best-effort, which may lose large images, so see docs/cameras.md"
            return fix
        others = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if topic != self.topic and set(types) & set(self._types)
        ]
        if close := difflib.get_close_matches(self.topic, others, n=4, cutoff=0):
            return f"nothing publishes it; start its driver, or correct {field}: there is {', '.join(close)}"
        return f"nothing publishes it; start its driver, and check {field}, ros_domain and network"


def info_topic_beside(topic: str) -> str:
    """An image's topic may end in the transport that image_transport adds."""
    folder, _, last = topic.rpartition("/")
    return f"{folder.rpartition('/')[0] if last in _TRANSPORTS else folder}/camera_info"
