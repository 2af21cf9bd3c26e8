"""Plays as `robot-play play` does: `ros2 launch robot_play play.launch.py attempts:=6 out:=DIR`."""

import difflib
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessStart
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchContext, LaunchDescription
from play_core.resources import share_dir
from play_nodes import graph
from play_nodes.supervision import POLL_S, Supervision

_ARGUMENTS = graph.ARGUMENTS | graph.SKILLS | graph.VIEWERS
# Where launch_ros keeps what `SetParameter` gives to every node.
_SET_PARAMETERS = "global_params"
_claims = []


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in _ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=prepare)])


def prepare(context: LaunchContext) -> list[Any]:
    """Check the inputs and make the session's folder, before any node starts."""
    # Other names may belong to a launch file that includes this one, so only near misses are refused.
    for name in context.launch_configurations.keys() - {*_ARGUMENTS, _SET_PARAMETERS}:
        if close := difflib.get_close_matches(name.lower(), _ARGUMENTS, n=1, cutoff=0.8):
            raise RuntimeError(f"{name}: unknown argument; did you mean {close[0]}?")
        get_logger("play").warning(f"{name} is ignored; the arguments are {', '.join(_ARGUMENTS)}")
    given = {name: value for name in _ARGUMENTS if (value := context.launch_configurations[name])}
    folder = Path(given.setdefault("out", str(graph.default_out()))).expanduser()
    dry_run, rviz, view = (is_on(name, given.pop(name, "false")) for name in ("dry_run", "rviz", "view"))
    if rviz and not shutil.which("rviz2"):
        raise RuntimeError("rviz: rviz2 is not installed; install it, or give view:=true for Rerun")
    _claims.append(graph.claim_folder(folder))
    if given.get("skills") == "play":
        _claims.append(graph.claim_library(Path(given.get("library", graph.DEFAULT_LIBRARY)).expanduser()))

    def on_prepared(event: Any, context: LaunchContext) -> list[Any]:
        if context.is_shutdown:
            return []
        if event.returncode:
            raise RuntimeError("play cannot start; the line above says why")
        names, domain, claim = graph.claim_graph(folder)
        _claims.append(claim)
        supervision = Supervision(folder, domain)
        watch(context, supervision)
        viewers = [open_rviz(folder, domain)] if rviz else []
        if view:
            viewers.append(
                ExecuteProcess(
                    cmd=[program, "report", str(folder), "--follow", "--view"], name="view", output="screen"
                )
            )
        told = LogInfo(msg=f"The nodes are in ROS domain {domain}.")
        return [told, *nodes(names, folder, supervision), *viewers]

    program = ExecutableInPackage("robot-play", "robot_play")
    command = [
        program,
        "prepare",
        *(f"--{name}={value}" for name, value in given.items()),
        *(["--dry-run"] if dry_run else []),
    ]
    return [ExecuteProcess(cmd=command, name="prepare", output="screen", on_exit=on_prepared)]


def is_on(name: str, value: str) -> bool:
    if value.lower() not in ("true", "false"):
        raise RuntimeError(f"{name}: must be true or false, not {value}")
    return value.lower() == "true"


def open_rviz(folder: Path, domain: int) -> ExecuteProcess:
    """It outlasts a restart of the nodes, and closing it does not end play."""
    told = yaml.safe_load((folder / "session.yaml").read_bytes())
    variables = {"ROS_DOMAIN_ID": str(domain)}
    if told["rig"]["network"] == "loopback":
        variables["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    clock = f"use_sim_time:={str('ros_domain' not in told['rig']).lower()}"
    command = ["rviz2", "-d", str(share_dir() / "rviz" / "play.rviz"), "-f", told["base_frame"]]
    return ExecuteProcess(
        cmd=[*command, "--ros-args", "-p", clock], additional_env=variables, output="screen"
    )


def nodes(names: tuple[str, ...], folder: Path, supervision: Supervision) -> list[Any]:
    running = set(names)

    def on_exit(name: str, event: Any, context: LaunchContext) -> list[Any]:
        running.remove(name)
        if context.is_shutdown:
            supervision.stop()
        supervision.ended(name, event.returncode)
        if running or context.is_shutdown:
            return []
        if supervision.begin_again():
            return nodes(names, folder, supervision)
        # Only an exception makes `ros2 launch` exit with an error.
        if supervision.code:
            raise RuntimeError(supervision.failure or f"the coordinator ended with code {supervision.code}")
        return [Shutdown(reason="play is done")]

    actions = []
    for name in names:
        node = Node(
            package="robot_play",
            executable=name,
            arguments=[f"--session={folder}"],
            additional_env={**supervision.variables(), "PYTHONUNBUFFERED": "1"},
            output="screen",
            sigterm_timeout=str(graph.STOP_GRACE_S),
            on_exit=partial(on_exit, name),
        )
        started = OnProcessStart(
            target_action=node, on_start=lambda event, _, name=name: supervision.started(name, event.pid)
        )
        actions += [RegisterEventHandler(started), node]
    return actions


def watch(context: LaunchContext, supervision: Supervision) -> None:
    """Launch's own timers would leave an event handler behind at every tick."""

    def poll() -> None:
        supervision.poll()
        context.asyncio_loop.call_later(POLL_S, poll)

    poll()
