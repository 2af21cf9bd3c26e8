"""One real node in this process, for what the whole graph would take long to show."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import rclpy
from rclpy.action import ActionServer
from rclpy.executors import SingleThreadedExecutor

from play_core.errors import PlayError
from play_core.settings import load_settings
from play_nodes import names
from play_nodes.calls import BlockingClient, SteadyActionClient
from play_nodes.graph import claim_domain, node_variables
from play_nodes.job import Job
from play_nodes.network import use_loopback
from play_nodes.node import SERVICE_QOS, PlayNode


class Caller(PlayNode):
    NAME = "caller"
    SECTIONS = ("play",)


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    variables = dict(os.environ)
    domain, claim = claim_domain()
    with claim, ExitStack() as cleanup:
        cleanup.callback(os.environ.update, variables)
        cleanup.callback(os.environ.clear)
        os.environ.update(node_variables(domain, tmp_path_factory.mktemp("session")))
        use_loopback()
        overrides = ["-p", "deadlines.thinking_s:=0.2", "-p", "deadlines.start_s:=0.2"]
        overrides += ["-p", "use_sim_time:=true"]
        rclpy.init(args=["--ros-args", *overrides], signal_handler_options=rclpy.SignalHandlerOptions.NO)
        cleanup.callback(rclpy.shutdown)
        never = SimpleNamespace(is_older_than=lambda seconds: False)
        node = Caller(None, Job.model_construct(settings=load_settings()), never, cleanup)
        cleanup.callback(node.destroy_node)
        yield node


def test_settings_are_ros_parameters(node):
    assert node.get_parameter("play.top_demos").value == load_settings().play.top_demos
    assert node.deadlines.thinking_s == 0.2


def test_timers_keep_to_the_wall_clock_under_a_launch_file_that_sets_use_sim_time(node):
    assert not node.get_clock().ros_time_is_active


def test_a_peer_that_never_appears_or_never_answers_is_an_error(node):
    judge = node.connect(names.JUDGE, thinks=True)
    with pytest.raises(PlayError, match=r"/judge/judge did not appear in 0\.2 s"):
        node.await_peers()
    with pytest.raises(PlayError, match=r"/judge/judge did not answer in 0\.2 s"):
        judge(task="shelve")


@pytest.fixture
def server(node):
    """Another node, which spins together with the caller."""
    other, executor, ended = rclpy.create_node("server"), SingleThreadedExecutor(), threading.Event()
    executor.add_node(other), executor.add_node(node)

    def spin():
        while not ended.is_set():
            executor.spin_once(0.01)

    (thread := threading.Thread(target=spin)).start()
    yield other
    ended.set()
    thread.join()
    executor.shutdown()
    other.destroy_node()


def test_the_late_answer_to_a_call_that_was_given_up_is_not_taken_for_the_next(node, server):
    def respond(request, response):
        time.sleep(0.2)
        response.reason = request.target
        return response

    def give_up():
        raise TimeoutError

    server.create_service(names.PLAN.type, "/echo", respond)
    client = BlockingClient(node, names.PLAN.type, "/echo", SERVICE_QOS)
    while not client.is_ready():
        time.sleep(0.01)
    with pytest.raises(TimeoutError):
        client.call(names.PLAN.type.Request(target="first"), give_up)
    assert client.call(names.PLAN.type.Request(target="second"), lambda: None).reason == "second"


def test_a_goal_that_is_accepted_while_it_is_being_registered_is_not_lost(node, server):
    def move(goal):
        goal.succeed()
        return names.MOVE.type.Result()

    ActionServer(server, names.MOVE.type, "/quick", move)
    client = SteadyActionClient(node, names.MOVE.type, "/quick")
    assert client.wait_for_server(10)
    add_future = client.add_future
    client.add_future = lambda future: (time.sleep(0.1), add_future(future))
    handle = node.result_of(client.send_goal_async(names.MOVE.type.Goal()), "goal", 10, 0)
    assert handle.accepted
    assert [future for future in client._futures if not future.done()] == []


def test_dds_listens_on_loopback_only(node):
    mine = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        if descriptor.is_socket():
            mine.add(str(descriptor.stat().st_ino))
    rows = [line.split() for line in Path("/proc/self/net/udp").read_text().splitlines()[1:]]
    addresses = {socket.inet_ntoa(bytes.fromhex(row[1][:8])[::-1]) for row in rows if row[9] in mine}
    assert addresses == {"127.0.0.1"}


def test_a_process_that_is_signalled_and_stuck_with_the_gil_as_it_ends_keeps_its_code():
    program = (
        "import ctypes, signal; from play_nodes.stopping import exit_after; print('saved'); "
        "exit_after(1, 3); signal.raise_signal(signal.SIGTERM); ctypes.PyDLL(None).sleep(60)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (3, "saved\n")
