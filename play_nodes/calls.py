"""Clients of services and actions that any thread can use while an executor spins."""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

_POLL_NS = 50_000_000


class Polled(MutuallyExclusiveCallbackGroup):
    """Keeps its members from the executor, whose round for a message costs more than most messages do."""

    def can_execute(self, entity: Any) -> bool:
        return False


class BlockingClient:
    """The calling thread takes the response itself, so a node with one thread can call while it answers."""

    def __init__(self, node: Node, kind: Any, name: str, qos: QoSProfile) -> None:
        self._client = node.create_client(kind, name, qos_profile=qos, callback_group=Polled())
        self._kind, self._context, self._turn = kind, node.context, threading.Lock()
        self.is_ready = self._client.service_is_ready

    def call(self, request: Any, meanwhile: Callable[[], None]) -> Any:
        """`meanwhile` is called twenty times a second, and may end the wait by raising."""
        handle: Any = self._client.handle
        context: Any = self._context.handle
        with self._turn, handle, context:
            waiting = rclpy_implementation.WaitSet(0, 0, 0, 1, 0, 0, context)
            number = handle.send_request(request)
            while True:
                waiting.clear_entities()
                waiting.add_client(handle)
                waiting.wait(_POLL_NS)
                header, response = handle.take_response(self._kind.Response)
                # Any other answers a call that was given up.
                if header is not None and header.request_id.sequence_number == number:
                    return response
                meanwhile()


class SteadyActionClient(ActionClient):
    """rclpy may hand a response to a request that it is still registering, and then raises or loses it.

    Some releases also register each goal twice, and keep the first future for ever.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._registering = threading.Lock()
        # rclpy makes its own only after handing the client to the executor, which may want it at once.
        self._lock = threading.Lock()
        super().__init__(*arguments, **options)

    def take_data(self) -> Any:
        with self._registering:
            return super().take_data()

    def send_goal_async(self, *arguments: Any, **options: Any) -> Any:
        with self._registering:
            earlier = list(self._futures)
            future = super().send_goal_async(*arguments, **options)
            for twin in [one for one in list(self._futures) if one is not future and one not in earlier]:
                self.remove_future(twin)
            return future

    def _get_result_async(self, goal_handle: Any) -> Any:
        with self._registering:
            return super()._get_result_async(goal_handle)

    def _cancel_goal_async(self, goal_handle: Any) -> Any:
        with self._registering:
            return super()._cancel_goal_async(goal_handle)
