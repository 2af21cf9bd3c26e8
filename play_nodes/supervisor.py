"""Starts the node graph without `ros2 launch`, and sees that none of it is left behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from play_core.errors import BadInput, Interrupted, PlayError
from play_nodes.graph import COORDINATOR, STOP_GRACE_S, claim_graph, node_variables
from play_nodes.stopping import StopRequest
from play_nodes.terminal import say

_POLL_S = 0.05


def run_graph(folder: Path, stopping: StopRequest) -> int:
    """Run a prepared session until the coordinator ends, a node dies or `stopping`. Returns the exit code."""
    try:
        nodes, domain, claim = claim_graph(folder)
    except ValueError as error:
        raise BadInput(str(error)) from None
    say(f"Starting {len(nodes)} nodes in ROS domain {domain}.")
    variables = {**os.environ, **node_variables(domain, folder)}
    processes: dict[str, subprocess.Popen[bytes]] = {}
    stopping.defer()
    with claim:
        try:
            for name in nodes:
                processes[name] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "play_nodes", name, f"--session={folder}"],
                    env=variables,
                    stdin=subprocess.DEVNULL,
                    # Out of the terminal's reach: Ctrl-Z must not freeze a node while the arm moves.
                    start_new_session=True,
                )
            while not stopping() and all(process.poll() is None for process in processes.values()):
                time.sleep(_POLL_S)
            ended = {
                name: process.returncode for name, process in processes.items() if process.poll() is not None
            }
        finally:
            _stop(processes)
    if stopping() or not ended:
        return Interrupted.exit_code
    name, code = next(iter(ended.items()))
    if code < 0:
        raise PlayError(f"the {name} node was killed by {signal.Signals(-code).name}; run again to resume")
    if name != COORDINATOR and code != BadInput.exit_code:
        raise PlayError(f"the {name} node ended with code {code}; run again to resume")
    return code


def _stop(processes: dict[str, subprocess.Popen[bytes]]) -> None:
    """Ask all at once. The executor brakes, and all stay until the coordinator has closed the attempt."""
    for process in processes.values():
        process.terminate()
    deadline_s = time.monotonic() + STOP_GRACE_S
    for name, process in processes.items():
        try:
            process.wait(max(0.0, deadline_s - time.monotonic()))
        except subprocess.TimeoutExpired:
            say(f"the {name} node did not end in {STOP_GRACE_S} s, and is killed")
            process.kill()
            process.wait()
