"""Starts the node graph without `ros2 launch`, and sees that none of it is left behind."""

import os
import subprocess
import sys
import time
from pathlib import Path

from play_core.errors import BadInput, PlayError
from play_nodes.graph import claim_graph
from play_nodes.stopping import StopRequest
from play_nodes.supervision import POLL_S, Supervision
from play_nodes.terminal import STOPPED, say


def run_graph(folder: Path, stopping: StopRequest) -> int:
    """Run a prepared session until the coordinator ends or `stopping`. Returns the exit code."""
    try:
        nodes, domain, claim = claim_graph(folder)
    except ValueError as error:
        raise BadInput(str(error)) from None
    say(f"Starting {len(nodes)} nodes in ROS domain {domain}.")
    stopping.defer()
    with claim:
        supervision = Supervision(folder, domain)
        _run_once(nodes, folder, supervision, stopping)
        while supervision.begin_again():
            _run_once(nodes, folder, supervision, stopping)
    if stopping():
        say(STOPPED)
    elif supervision.failure and supervision.code != BadInput.exit_code:
        raise PlayError(f"{supervision.failure}; run again to resume")
    return supervision.code


def _run_once(nodes: tuple[str, ...], folder: Path, supervision: Supervision, stopping: StopRequest) -> None:
    """If this process fails, the kernel signals the nodes."""
    variables, processes = {**os.environ, **supervision.variables()}, {}
    for name in nodes:
        processes[name] = subprocess.Popen(
            [sys.executable, "-P", "-m", "play_nodes", name, f"--session={folder}"],
            env=variables,
            stdin=subprocess.DEVNULL,
            # Out of the terminal's reach: Ctrl-Z must not freeze a node while the arm moves.
            start_new_session=True,
        )
        supervision.started(name, processes[name].pid)
    while supervision.is_running:
        time.sleep(POLL_S)
        if stopping():
            supervision.stop()
        for name, process in list(processes.items()):
            if process.poll() is not None:
                supervision.ended(name, processes.pop(name).returncode)
        supervision.poll()
