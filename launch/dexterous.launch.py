"""Runs as `robot-play dexterous` does: `ros2 launch robot_play dexterous.launch.py policy:=CHECKPOINT`."""

import os
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchContext, LaunchDescription
from play_nodes import graph

_claims = []


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("policy", description="as `train dexterous` has written it"),
            *(
                DeclareLaunchArgument(name, default_value="", description=text)
                for name, text in graph.DEXTEROUS.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Any]:
    given, (domain, claim) = context.launch_configurations, graph.claim_domain()
    _claims.append(claim)
    flags = [f"--{name}={given[name]}" for name in graph.DEXTEROUS if given[name]]
    command = [
        ExecutableInPackage("robot-play", "robot_play"),
        "dexterous",
        given["policy"],
        "--real-time",
        *flags,
    ]
    variables = {"ROS_DOMAIN_ID": str(domain), graph.LAUNCHER: str(os.getpid())}

    def on_exit(event: Any, context: LaunchContext) -> list[Any]:
        # Only an exception makes `ros2 launch` exit with an error.
        if event.returncode and not context.is_shutdown:
            raise RuntimeError(f"a node has ended with code {event.returncode}; the line above says why")
        return [] if context.is_shutdown else [Shutdown(reason="the trials are done")]

    return [
        LogInfo(msg=f"The nodes are in ROS domain {domain}."),
        *(
            ExecuteProcess(
                cmd=[*command, f"--only={name}"],
                name=name,
                additional_env=variables,
                output="screen",
                on_exit=on_exit,
            )
            for name in ("hand", "policy")
        ),
    ]
