"""Builds the ROS package: its interfaces, its executables and its entry in the ament index."""

import os
from collections.abc import Mapping
from pathlib import Path

from bootstrap.system import compiler_options, header_options
from bootstrap.variables import prepend
from bootstrap.venvs import Venv
from bootstrap.workspace import Workspace, remove

SOURCES = ("CMakeLists.txt", "package.xml", "cmake/**/*", "msg/*.msg", "srv/*.srv", "action/*.action")
# Linked to the checkout, so that an edit needs no build.
LIVE_FOLDERS = ("config", "launch", "rviz")


def sources(project: Path) -> list[Path]:
    return [file for pattern in SOURCES for file in project.glob(pattern) if file.is_file()]


def build(workspace: Workspace, venv: Venv, prefix: Path, variables: Mapping[str, str]) -> None:
    """Build from nothing, since rosidl keeps what it generated for interfaces that have gone.

    The old `prefix` stays in place until the new one is whole.
    """
    tree, staged = workspace.folder / "tmp" / "build", workspace.folder / "tmp" / "install"
    variables = dict(variables)
    ros_prefixes = variables.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    prepend(variables, "CMAKE_PREFIX_PATH", map(Path, ros_prefixes))
    cmake = venv.bin / "cmake"
    options = [
        "-GNinja",
        "-Wno-dev",
        "-DBUILD_TESTING=OFF",
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_INSTALL_PREFIX={staged}",
        f"-DPython3_EXECUTABLE={venv.python}",
        f"-DPYTHON_INSTALL_DIR={python_folder(Path(), venv)}",
        "-DROBOT_PLAY_INSTALL_PYTHON=OFF",
        f"-DROBOT_PLAY_PYTHON={os.path.relpath(venv.python, prefix)}",
        *compiler_options(workspace),
        *header_options(workspace, venv),
    ]
    workspace.run(cmake, "-S", workspace.project, "-B", tree, *options, variables=variables)
    workspace.run(cmake, "--build", tree, "--target", "install", variables=variables)

    share = Path("share", "robot_play")
    for name in LIVE_FOLDERS:
        remove(staged / share / name)
        (staged / share / name).symlink_to(os.path.relpath(workspace.project / name, prefix / share))
    (staged / "bin").mkdir(exist_ok=True)
    (staged / "bin" / "robot-play").write_text(
        '#!/bin/sh\nexec "$(dirname -- "$0")/../lib/robot_play/robot-play" "$@"\n'
    )
    (staged / "bin" / "robot-play").chmod(0o755)
    remove(prefix)
    staged.rename(prefix)
    remove(tree)


def python_folder(prefix: Path, venv: Venv) -> Path:
    return prefix / venv.site_packages.relative_to(venv.folder)
