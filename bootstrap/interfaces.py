"""Builds the ROS package: its interfaces, its executables and its entry in the ament index."""

import os
from collections.abc import Mapping
from pathlib import Path

from bootstrap.system import compiler_options, header_options
from bootstrap.variables import entries, prepend
from bootstrap.venvs import Venv
from bootstrap.workspace import Workspace, fingerprint, remove

SOURCES = ("CMakeLists.txt", "package.xml", "cmake/**/*", "msg/*.msg", "srv/*.srv", "action/*.action")
# Linked to the checkout, so that an edit needs no build.
LIVE_FOLDERS = ("config", "launch", "rviz")


def sources(project: Path) -> list[Path]:
    return [file for pattern in SOURCES for file in project.glob(pattern) if file.is_file()]


def live_files(project: Path) -> list[Path]:
    files = (file for name in LIVE_FOLDERS for file in (project / name).rglob("*"))
    return sorted(file.relative_to(project) for file in files if file.is_file() and file.suffix != ".pyc")


def ensure_links(workspace: Workspace, prefix: Path) -> None:
    """Link each file, since `ros2 launch` does not look into a folder that is a link."""
    share, files = prefix / "share" / "robot_play", live_files(workspace.project)

    def link() -> None:
        for name in LIVE_FOLDERS:
            remove(share / name)
        for file in files:
            folder = share / file.parent
            folder.mkdir(parents=True, exist_ok=True)
            (share / file).symlink_to(os.path.relpath(workspace.project / file, folder))

    key = fingerprint(*map(str, files))
    workspace.ensure(prefix / "links.done", key, "linking the launch and configuration files", link, share)


def build(workspace: Workspace, venv: Venv, prefix: Path, variables: Mapping[str, str]) -> None:
    """Build from nothing, since rosidl keeps what it generated for interfaces that have gone.

    The old `prefix` stays in place until the new one is whole.
    """
    tree, staged = workspace.folder / "tmp" / "build", workspace.folder / "tmp" / "install"
    options = [
        f"-DROBOT_PLAY_PYTHON={os.path.relpath(venv.python, prefix)}",
        *compiler_options(workspace),
        *header_options(workspace, venv),
    ]
    configure = configure_arguments(workspace.project, tree, staged, venv.python, venv.version)
    variables = with_cmake_path(variables)
    workspace.run(venv.bin / "cmake", *configure, *options, variables=variables)
    workspace.run(venv.bin / "cmake", "--build", tree, "--target", "install", variables=variables)

    (staged / "bin").mkdir(exist_ok=True)
    (staged / "bin" / "robot-play").write_text(
        '#!/bin/sh\nexec "$(dirname -- "$0")/../lib/robot_play/robot-play" "$@"\n'
    )
    (staged / "bin" / "robot-play").chmod(0o755)
    remove(prefix)
    staged.rename(prefix)
    remove(tree)


def configure_arguments(project: Path, tree: Path, prefix: Path, python: Path, version: str) -> list[str]:
    """For CMake, from ./run and pip alike, which both place the play_* packages themselves."""
    return [
        f"-S{project}",
        f"-B{tree}",
        "-GNinja",
        "-Wno-dev",
        "-DBUILD_TESTING=OFF",
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_INSTALL_PREFIX={prefix}",
        f"-DPython3_EXECUTABLE={python}",
        f"-DPYTHON_INSTALL_DIR={python_folder(Path(), version)}",
        "-DROBOT_PLAY_INSTALL_PYTHON=OFF",
    ]


def with_cmake_path(variables: Mapping[str, str]) -> dict[str, str]:
    extended = dict(variables)
    prepend(extended, "CMAKE_PREFIX_PATH", map(Path, entries(variables, "AMENT_PREFIX_PATH")))
    return extended


def python_folder(prefix: Path, version: str) -> Path:
    return prefix / "lib" / f"python{version}" / "site-packages"
