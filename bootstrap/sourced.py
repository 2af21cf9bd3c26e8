"""A ROS 2 that the caller has sourced, and the Python that it was built for."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bootstrap.errors import SetupError

OLDEST_PYTHON = (3, 11)


@dataclass(frozen=True)
class SourcedRos:
    distro: str
    prefix: Path
    python_version: str

    def find_python(self, variables: Mapping[str, str]) -> Path:
        """The first `python3` on PATH is often conda's or pyenv's, so ask each candidate to load ROS."""
        name = f"python{self.python_version}"
        for folder in (str(self.prefix / "bin"), "/usr/bin", *variables.get("PATH", "").split(os.pathsep)):
            python = shutil.which(name, path=folder)
            probe = [python or name, "-c", "import numpy, rclpy.node"]
            if (
                python
                and subprocess.run(probe, env=variables, capture_output=True, check=False).returncode == 0
            ):
                return Path(python)
        raise SetupError(
            f"found no {name} that can import numpy and the rclpy in {self.prefix}; repair that ROS 2"
        )


def find_sourced_ros(variables: Mapping[str, str]) -> SourcedRos | None:
    distro = variables.get("ROS_DISTRO")
    prefixes = filter(None, variables.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    found = (
        (Path(prefix), rclpy.parents[1].name.removeprefix("python"))
        for prefix in prefixes
        for pattern in ("lib*/python3.*/*-packages/rclpy", "local/lib/python3.*/*-packages/rclpy")
        for rclpy in sorted(Path(prefix).glob(pattern))
    )
    if not distro or not (first := next(found, None)):
        return None
    prefix, version = first
    if tuple(map(int, version.split("."))) < OLDEST_PYTHON:
        raise SetupError(
            f"the sourced ROS 2 {distro} runs on Python {version}, which is too old; "
            "source Jazzy or later, or use a shell with no ROS 2 sourced"
        )
    return SourcedRos(distro, prefix, version)
