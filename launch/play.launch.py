"""Plays as `robot-play play` does: `ros2 launch robot_play play.launch.py attempts:=6 out:=DIR`."""

import difflib
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchContext, LaunchDescription
from play_nodes import graph

_claims = []


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in graph.ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=prepare)])


def prepare(context: LaunchContext) -> list[Any]:
    """Check the inputs and make the session's folder, before any node starts."""
    # Other names may belong to a launch file that includes this one, so only near misses are refused.
    for name in context.launch_configurations.keys() - graph.ARGUMENTS.keys():
        if close := difflib.get_close_matches(name.lower(), graph.ARGUMENTS, n=1, cutoff=0.8):
            raise RuntimeError(f"{name}: unknown argument; did you mean {close[0]}?")
        get_logger("play").warning(f"{name} is ignored; the arguments are {', '.join(graph.ARGUMENTS)}")
    given = {name: value for name in graph.ARGUMENTS if (value := context.launch_configurations[name])}
    folder = Path(given.setdefault("out", str(graph.default_out()))).expanduser()
    dry_run = given.pop("dry_run", "false").lower()
    if dry_run not in ("true", "false"):
        raise RuntimeError(f"dry_run: must be true or false, not {dry_run}")
    _claims.append(graph.claim_folder(folder))

    def on_prepared(event: Any, context: LaunchContext) -> list[Any]:
        if context.is_shutdown:
            return []
        if event.returncode:
            raise RuntimeError("play cannot start; the line above says why")
        names, domain, claim = graph.claim_graph(folder)
        _claims.append(claim)
        return [LogInfo(msg=f"The nodes are in ROS domain {domain}."), *nodes(names, domain, folder)]

    command = [
        ExecutableInPackage("robot-play", "robot_play"),
        "prepare",
        *(f"--{name}={value}" for name, value in given.items()),
        *(["--dry-run"] if dry_run == "true" else []),
    ]
    return [ExecuteProcess(cmd=command, name="prepare", output="screen", on_exit=on_prepared)]


def nodes(names: tuple[str, ...], domain: int, folder: Path) -> list[Node]:
    failures = []

    def on_exit(event: Any, context: LaunchContext) -> list[Any]:
        running.pop()
        if event.returncode and not context.is_shutdown:
            failures.append(f"{event.process_name} ended with code {event.returncode}")
        # Only an exception makes `ros2 launch` exit with an error, and it waits until all have ended.
        if failures and not running:
            raise RuntimeError(failures[0])
        return [] if context.is_shutdown else [Shutdown(reason=f"{event.process_name} has ended")]

    running = list(names)
    return [
        Node(
            package="robot_play",
            executable=name,
            arguments=[f"--session={folder}"],
            additional_env={**graph.node_variables(domain, folder), "PYTHONUNBUFFERED": "1"},
            output="screen",
            sigterm_timeout=str(graph.STOP_GRACE_S),
            on_exit=on_exit,
        )
        for name in names
    ]
