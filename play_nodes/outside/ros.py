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


@contextmanager
def outside_node(domain: int, network: str, name: str = "robot_play") -> Iterator[Node]:
    """A node with a context of its own. One thread runs its callbacks, so none of them may block."""
    if network == "loopback":
        use_loopback()
    context = rclpy.Context()
    rclpy.init(args=[], context=context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    node = Node(f"{name}_{os.getpid()}", context=context, start_parameter_services=False, enable_rosout=False)
    executor, ended = SingleThreadedExecutor(context=context), threading.Event()
    executor.add_node(node)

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
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()
