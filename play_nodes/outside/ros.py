"""A node in the ROS domain of a lab's own drivers.

Play's graph runs in another domain, since both sides publish `/joint_states`, `/tf` and camera topics.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from play_nodes.network import use_loopback

_POLL_S = 0.05


def bare_node(name: str, context: rclpy.Context) -> Node:
    """Without the parameter services and /rosout, which would only clutter a lab's graph."""
    return Node(name, context=context, start_parameter_services=False, enable_rosout=False)


@contextmanager
def unspun_node(domain: int, network: str, name: str) -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    """A node with a context of its own, and the executor for the caller to spin."""
    if network == "loopback":
        use_loopback()
    context = rclpy.Context()
    rclpy.init(args=[], context=context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    node, executor = bare_node(name, context), SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node, executor
    finally:
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


@contextmanager
def outside_node(domain: int, network: str, name: str = "robot_play") -> Iterator[Node]:
    """A node with a context of its own. One thread runs its callbacks, so none of them may block."""
    ended = threading.Event()
    with unspun_node(domain, network, f"{name}_{os.getpid()}") as (node, executor):

        def spin() -> None:
            while not ended.is_set():
                executor.spin_once(timeout_sec=_POLL_S)

        spinner = threading.Thread(target=spin, name=name, daemon=True)
        spinner.start()
        try:
            yield node
        finally:
            ended.set()
            spinner.join()
