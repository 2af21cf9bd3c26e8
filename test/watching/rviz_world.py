"""Stands in for RViz, which no registry has: it subscribes as `play.rviz` says, and keeps what comes."""

import xml.etree.ElementTree as ET
from collections import defaultdict
from pathlib import Path

import yaml
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from play_core.geometry.frames import FrameTree
from play_core.store.topics import TF, Topic
from play_nodes.names import class_of

CONFIG = yaml.safe_load((Path(__file__).parents[2] / "rviz/play.rviz").read_text())
MANAGER = CONFIG["Visualization Manager"]
TYPES = {
    "rviz_default_plugins/Grid": None,
    "rviz_default_plugins/TF": None,
    "rviz_default_plugins/RobotModel": "std_msgs/msg/String",
    "rviz_default_plugins/PointCloud2": "sensor_msgs/msg/PointCloud2",
    "rviz_default_plugins/Image": "sensor_msgs/msg/Image",
    "rviz_default_plugins/Path": "nav_msgs/msg/Path",
    "rviz_default_plugins/PoseArray": "geometry_msgs/msg/PoseArray",
    "rviz_default_plugins/MarkerArray": "visualization_msgs/msg/MarkerArray",
}


def subscriptions():
    for display in MANAGER["Displays"]:
        if kind := TYPES[display["Class"]]:
            topic = display.get("Topic") or display["Description Topic"]
            policies = {
                policy.__name__.removesuffix("Policy").removeprefix("QoS"): policy
                for policy in (HistoryPolicy, ReliabilityPolicy, DurabilityPolicy)
            }
            chosen = {
                name.lower(): policy[topic[f"{name} Policy"].upper().replace(" ", "_")]
                for name, policy in policies.items()
            }
            yield (
                class_of(Topic(topic["Value"], kind)),
                topic["Value"],
                QoSProfile(depth=topic["Depth"], **chosen),
            )


class Watcher:
    def __init__(self, node):
        self.heard, self.tree = defaultdict(list), FrameTree()
        for kind, topic, qos in subscriptions():
            node.create_subscription(kind, topic, self.heard[topic].append, qos)
        node.create_subscription(
            class_of(TF), TF.name, lambda content: self.tree.update(content.transforms), 100
        )

    def silent_topics(self):
        return [topic for topic, messages in self.heard.items() if not messages]

    def unresolved_frames(self):
        fixed, frames = (
            MANAGER["Global Options"]["Fixed Frame"],
            {link.get("name") for link in self.urdf().iter("link")},
        )
        for content in (one for messages in self.heard.values() for one in messages):
            parts = getattr(content, "markers", [content])
            frames |= {part.header.frame_id for part in parts if hasattr(part, "header")}
        return [
            one for one in frames if one not in self.tree.frames() or self.tree.lookup(fixed, one) is None
        ]

    def urdf(self):
        return ET.fromstring(self.heard["/robot_description"][-1].data)
