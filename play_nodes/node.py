"""What every node has in common: its settings, its services and clients, and how it starts and ends."""

import argparse
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.executors import MultiThreadedExecutor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from play_core.errors import Interrupted, NodeLost, PlayError
from play_core.files import validate
from play_core.settings import Settings
from play_core.store.session import Session
from play_core.store.telemetry import Sink
from play_core.store.topics import Topic
from play_nodes import names
from play_nodes.calls import BlockingClient
from play_nodes.convert import outcome_of, raise_unless_ok
from play_nodes.graph import STOP_GRACE_S
from play_nodes.job import Job, read_job
from play_nodes.names import Name
from play_nodes.network import use_loopback
from play_nodes.stopping import StopRequest, exit_after
from play_nodes.terminal import say

# Calls come one at a time, and DDS keeps a buffer as large as an observation for each place in a queue.
SERVICE_QOS = QoSProfile(depth=2)
STREAM_QOS = QoSProfile(depth=100)

_POLL_S = 0.05
_TEARDOWN_S = 5
# Once asked to stop, a node waits this long for the calls that wind an attempt down.
WIND_DOWN_S = STOP_GRACE_S / 4


class PlayNode(Node):
    """A subclass connects to what it needs and then offers its services, so an offer means that it is ready.

    `THREADS` must be above 1 for a node that answers two calls at once. `SECTIONS` are the settings
    that it reads, and shows as ROS parameters. `cleanup` is unwound when it ends.
    """

    NAME: ClassVar[str]
    THREADS: ClassVar[int] = 1
    SECTIONS: ClassVar[tuple[str, ...]] = ()

    def __init__(self, session: Session, job: Job, stopping: StopRequest, cleanup: ExitStack) -> None:
        # A launch file that includes ours may set it, and timers would then wait for a /clock.
        super().__init__(self.NAME, parameter_overrides=[Parameter("use_sim_time", value=False)])
        self.session, self.stopping, self.cleanup = session, stopping, cleanup
        self.job = job.model_copy(update={"settings": self._declare(job.settings)})
        self.deadlines = self.job.settings.deadlines
        self.any_time = ReentrantCallbackGroup()
        self._start_deadline_s = time.monotonic() + self.deadlines.start_s
        self._awaited: list[tuple[str, Callable[[], bool]]] = []
        self._health = DiagnosticStatus(name=f"robot_play: {self.NAME}", message="ready")
        self._diagnostics = self.advertise(DiagnosticArray, names.DIAGNOSTICS.name)
        self.create_timer(1.0, self._publish_health, self.any_time)

    def set_up(self) -> None:
        raise NotImplementedError

    def run(self, executor: Any) -> None:
        """Serve until asked to stop, and a little longer if still needed."""
        while not self.stopping() or (self.is_needed() and not self.stopping.is_older_than(2 * WIND_DOWN_S)):
            executor.spin_once(timeout_sec=2 * _POLL_S)

    def is_needed(self) -> bool:
        """Whether the coordinator is there, with perhaps an attempt to close."""
        return bool(self.count_publishers(names.STATUS.name))

    def serve(self, service: Name, answer: Callable[[Any], dict[str, Any] | None]) -> None:
        """`answer` returns the response's fields. A PlayError becomes its `outcome`."""

        def respond(request: Any, _: Any) -> Any:
            try:
                response = service.type.Response(**answer(request) or {})
            except PlayError as error:
                self._health.level, self._health.message = DiagnosticStatus.WARN, str(error)
                return service.type.Response(outcome=outcome_of(error))
            self._health.level, self._health.message = DiagnosticStatus.OK, "ready"
            return response

        self.create_service(service.type, service.name, respond, qos_profile=SERVICE_QOS)

    def connect(self, service: Name, *, thinks: bool = False) -> Callable[..., Any]:
        """A blocking call that takes the request's fields, and raises the error in the response's `outcome`.

        A service that `thinks` gets longer to answer, and is not waited for once this node is stopping.
        """
        client = BlockingClient(self, service.type, service.name, SERVICE_QOS)
        self.expect(service.name, client.is_ready)
        limit_s, grace_s = (
            (self.deadlines.thinking_s, 0.0) if thinks else (self.deadlines.call_s, WIND_DOWN_S)
        )

        def call(**fields: Any) -> Any:
            response = client.call(
                service.type.Request(**fields), self.patience(service.name, limit_s, grace_s)
            )
            if thinks and self.stopping():
                raise Interrupted
            raise_unless_ok(response.outcome)
            return response

        return call

    def result_of(
        self,
        future: Any,
        name: str,
        limit_s: float,
        grace_s: float,
        meanwhile: Callable[[], None] | None = None,
    ) -> Any:
        done, check = threading.Event(), self.patience(name, limit_s, grace_s)
        future.add_done_callback(lambda _: done.set())
        while not done.wait(_POLL_S):
            check()
            if meanwhile:
                meanwhile()
        return future.result()

    def patience(self, name: str, limit_s: float, grace_s: float) -> Callable[[], None]:
        """What raises once a call that begins now has been waited for long enough."""
        begun_s = time.monotonic()

        def check() -> None:
            waited_s = time.monotonic() - begun_s
            if self.stopping.is_older_than(grace_s) and waited_s > grace_s / 2:
                raise Interrupted
            if waited_s > limit_s:
                raise NodeLost(f"{name} did not answer in {limit_s:g} s")

        return check

    def advertise(self, kind: Any, name: str, qos: QoSProfile = STREAM_QOS) -> Any:
        # Each default event handler would be polled in every round of the executor.
        return self.create_publisher(
            kind, name, qos, event_callbacks=PublisherEventCallbacks(use_default_callbacks=False)
        )

    def publishing(self, topics: Iterable[Topic]) -> Sink:
        """A sink that publishes encoded messages on these recorded topics."""
        publishers = {topic: self.advertise(names.class_of(topic), topic.name) for topic in topics}
        self.expect("the logger", lambda: all(one.get_subscription_count() for one in publishers.values()))
        return lambda topic, data: publishers[topic].publish(data)

    def expect(self, what: str, is_there: Callable[[], bool]) -> None:
        self._awaited.append((what, is_there))

    def await_peers(self) -> None:
        """Wait for all that `connect`, `publishing` and `expect` have named."""
        for what, is_there in self._awaited:
            while not is_there():
                if time.monotonic() > self._start_deadline_s:
                    raise NodeLost(f"{what} did not appear in {self.deadlines.start_s:g} s")
                time.sleep(2 * _POLL_S)

    def _declare(self, settings: Settings) -> Settings:
        content = settings.model_dump(mode="json")
        descriptor = {"read_only": True, "dynamic_typing": True}
        for section in (*self.SECTIONS, "deadlines"):
            for key, value in content[section].items():
                declared = self.declare_parameter(
                    f"{section}.{key}", value, ParameterDescriptor(**descriptor)
                )
                content[section][key] = declared.value
        return validate(Settings, content, f"the parameters of {self.NAME}")

    def _publish_health(self) -> None:
        report = DiagnosticArray(status=[self._health])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


class _Pool(MultiThreadedExecutor):
    def shutdown(self, timeout_sec: float | None = None) -> Any:
        # A callback that has been handed out would otherwise start after its executor has gone.
        self._executor.shutdown()
        return super().shutdown(timeout_sec)


def run_node(kind: type[PlayNode]) -> None:
    """The whole life of a node's process."""
    parser = argparse.ArgumentParser(prog=kind.NAME, description=kind.__doc__)
    parser.add_argument(
        "--session", type=Path, required=True, help="a folder that `robot-play prepare` has made"
    )
    session = Session(parser.parse_args(remove_ros_args()[1:]).session)
    # What ends it unforeseen is a crash, after which the launcher starts the nodes again.
    code = NodeLost.exit_code
    with ExitStack() as teardown:
        try:
            _serve(kind, session, teardown)
            code = 0
        except (KeyboardInterrupt, Interrupted):
            code = 0
        except PlayError as error:
            code = error.exit_code
            say(f"{kind.NAME}: {error}")
        except Exception:
            traceback.print_exc()
        finally:
            # Fast DDS can spin for ever in closing a participant while others close theirs. All is saved.
            exit_after(_TEARDOWN_S, code)
    sys.exit(code)


def _serve(kind: type[PlayNode], session: Session, teardown: ExitStack) -> None:
    """`teardown` is given what closes ROS."""
    stopping, job = StopRequest(), read_job(session)
    if job.rig.network == "loopback":
        use_loopback()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    teardown.callback(rclpy.try_shutdown)
    with ExitStack() as cleanup:
        node = kind(session, job, stopping, cleanup)
        teardown.callback(node.destroy_node)
        node.set_up()
        stopping.defer()
        executor = _Pool(kind.THREADS) if kind.THREADS > 1 else SingleThreadedExecutor()
        executor.add_node(node)
        cleanup.callback(executor.shutdown, WIND_DOWN_S)
        node.run(executor)
