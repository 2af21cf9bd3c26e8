"""Listens to a lab's ROS graph for a moment, and notes what is there."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import WrenchStamped
from rclpy.action import get_action_server_names_and_types_by_node
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node, NodeNameNonExistentError
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, JointState

from play_cli.doctor.graph import INFO, JOINTS, WRENCH, Graph, Heard, Publisher, Wanted
from play_nodes.outside.ros import bare_node

_LISTENING_S = 2.0
_POLL_S = 0.1
_MESSAGES = {INFO: CameraInfo, JOINTS: JointState, WRENCH: WrenchStamped}


def survey(outside: Node, wanted: list[Wanted], timeout_s: float) -> Graph:
    """Waits until all that is wanted is there and has been heard for a while, or the time is up."""
    node = bare_node(f"{outside.get_name()}_survey", outside.context)
    executor = SingleThreadedExecutor(context=outside.context)
    executor.add_node(node)
    heard: dict[str, Heard] = {}
    began_s = time.monotonic()
    end_s = began_s + max(timeout_s, _LISTENING_S)
    try:
        while True:
            graph = _look(node, heard)
            for one in wanted:
                if one.is_listened_to and one.name not in heard and graph.offers(one):
                    heard[one.name] = Heard()
                    _listen(node, one, graph.publishers[one.name], partial(_note, heard[one.name]))
            if all(graph.offers(one) and not graph.is_silent(one) for one in wanted if not one.is_optional):
                end_s = min(end_s, time.monotonic() + _LISTENING_S)
            if time.monotonic() >= end_s:
                return graph
            until_s = time.monotonic() + _POLL_S
            while time.monotonic() < until_s:
                # With a timeout that varies, rclpy serves only the first subscription that is ready.
                executor.spin_once(timeout_sec=_POLL_S)
    finally:
        executor.shutdown()
        node.destroy_node()


def _look(node: Node, heard: dict[str, Heard]) -> Graph:
    publishers = {
        topic: [_publisher(info) for info in node.get_publishers_info_by_topic(topic)]
        for topic in dict(node.get_topic_names_and_types())
    }
    offered = {topic: {one.type_name for one in found} for topic, found in publishers.items() if found}
    for name, namespace in node.get_node_names_and_namespaces():
        try:
            served = node.get_service_names_and_types_by_node(name, namespace)
            served += get_action_server_names_and_types_by_node(node, name, namespace)
        except NodeNameNonExistentError:
            continue
        offered |= {service: set(types) for service, types in served}
    return Graph(offered, publishers, heard)


def _publisher(info: Any) -> Publisher:
    return Publisher(
        f"{info.node_namespace.rstrip('/')}/{info.node_name}",
        info.topic_type,
        info.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
        info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
    )


def _listen(node: Node, one: Wanted, publishers: list[Publisher], on_message: Callable[[Any], None]) -> None:
    """With the QoS that hears all of those publishers."""
    is_reliable, is_latched = all(p.is_reliable for p in publishers), all(p.is_latched for p in publishers)
    qos = QoSProfile(
        depth=50,
        reliability=ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE,
    )
    node.create_subscription(_MESSAGES[one.types[0]], one.name, on_message, qos)


def _note(heard: Heard, message: Any) -> None:
    heard.frame = message.header.frame_id.lstrip("/")
    heard.stamps_s.append(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)
    heard.arrivals_s.append(time.time())
