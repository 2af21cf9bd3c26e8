"""A ROS 2 that the caller has sourced, and the Python that it was built for."""

import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bootstrap.errors import SetupError
from bootstrap.variables import entries

OLDEST_PYTHON = (3, 11)


@dataclass(frozen=True)
class SourcedRos:
    distro: str
    prefix: Path
    packages: Path
    python_version: str

    def find_python(self, variables: Mapping[str, str]) -> Path:
        """The first `python3` on PATH is often conda's or pyenv's, so ask each candidate to load ROS."""
        name = f"python{self.python_version}"
        for folder in (str(self.prefix / "bin"), "/usr/bin", *entries(variables, "PATH")):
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
    found = (
        (Path(prefix), rclpy.parent)
        for prefix in entries(variables, "AMENT_PREFIX_PATH")
        for pattern in ("lib*/python3.*/*-packages/rclpy", "local/lib/python3.*/*-packages/rclpy")
        for rclpy in sorted(Path(prefix).glob(pattern))
    )
    if not distro or not (first := next(found, None)):
        return None
    prefix, packages = first
    version = packages.parent.name.removeprefix("python")
    if tuple(map(int, version.split("."))) < OLDEST_PYTHON:
        raise SetupError(
            f"the sourced ROS 2 {distro} runs on Python {version}, which is too old; "
            "source Jazzy or later, or use a shell with no ROS 2 sourced"
        )
    return SourcedRos(distro, prefix, packages, version)
