"""The named environments: which there are, how each is set up, and the variables that enter it."""

import platform
import re
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from bootstrap import interfaces
from bootstrap.conda import ensure_conda
from bootstrap.errors import SetupError, UsageError
from bootstrap.packages import ensure_packages
from bootstrap.sourced import SourcedRos, find_sourced_ros
from bootstrap.system import supply_libraries
from bootstrap.tools import ensure_tools
from bootstrap.variables import ENTERED_PROJECT, ROS_WHEELS_READY, prepend
from bootstrap.venvs import Venv
from bootstrap.workspace import Workspace, fingerprint

DEFAULT = "default"
# The versions for which every locked package has a wheel, and the one to fetch on a machine with another.
PYTHONS = ("3.11", "3.12", "3.13")
FETCHED_PYTHON = "3.12"
OLDEST_GLIBC = (2, 35)
# rosidl reads only ASCII, and it and ament pass paths to CMake and the shell unquoted.
UNUSABLE_IN_PATH = re.compile(r"[^\w ./+@-]", re.ASCII)


@dataclass(frozen=True)
class Environment:
    name: str
    runs_nodes: bool
    sourced_ros: SourcedRos | None = None


def choose(workspace: Workspace, name: str | None) -> Environment:
    """The environment of that name. With no name, the one that runs the robot in the caller's shell."""
    sourced = find_sourced_ros(workspace.variables) if name in (None, DEFAULT) else None
    if sourced:
        return Environment(f"ros-{sourced.distro}", runs_nodes=True, sourced_ros=sourced)
    if name in (None, DEFAULT):
        return Environment(DEFAULT, runs_nodes=True)
    others = sorted(
        {lock.name.split(".")[0].removeprefix("env-") for lock in workspace.locks.glob("env-*.txt")}
    )
    if name not in others:
        raise UsageError(f"there is no environment {name!r}; choose from {', '.join([DEFAULT, *others])}")
    return Environment(name, runs_nodes=False)


def enter(workspace: Workspace, environment: Environment) -> dict[str, str]:
    """Do what remains of the environment's set-up, and return the variables that its programs need."""
    if unusable := UNUSABLE_IN_PATH.search(str(workspace.project)):
        raise UsageError(f"{workspace.project}: ROS cannot be built in a path with {unusable[0]!r}; move it")
    ensure_tools(workspace)
    folder = workspace.folder / "envs" / environment.name
    venv = Venv(folder / "venv")
    _ensure_venv(workspace, environment, venv)
    packages_key = ensure_packages(workspace, venv, _lock(workspace, environment, venv))

    variables = {
        **workspace.variables,
        ENTERED_PROJECT: str(workspace.project),
        "VIRTUAL_ENV": str(venv.folder),
    }
    variables.pop("PYTHONHOME", None)
    variables["ROBOT_PLAY_CACHE"] = variables.get("ROBOT_PLAY_CACHE") or str(workspace.folder / "cache")
    # Compiling the libraries anew would cost every node seconds. This keeps the checkout as clean.
    if variables.pop("PYTHONDONTWRITEBYTECODE", None):
        variables.setdefault("PYTHONPYCACHEPREFIX", str(workspace.folder / "pycache"))
    # Libraries are compiled at their first import, which is when Python remarks on their source.
    variables.setdefault("PYTHONWARNINGS", "ignore::SyntaxWarning")
    prepend(variables, "PATH", [venv.bin])
    supply_libraries(workspace, variables)
    if environment.runs_nodes:
        _add_ros(workspace, environment, venv, packages_key, variables)
    else:
        # A sourced ROS 2 puts packages here that were built for another Python.
        variables["PYTHONPATH"] = str(workspace.project)
    return variables


def _ensure_venv(workspace: Workspace, environment: Environment, venv: Venv) -> None:
    def create() -> None:
        if sourced := environment.sourced_ros:
            python = sourced.find_python(workspace.variables)
            venv.create(workspace, python, sourced.python_version, system_packages=True)
            return
        _check_machine()
        if sysconfig.get_python_version() in PYTHONS:
            venv.create(workspace, Path(sys.executable), sysconfig.get_python_version())
        else:
            prefix = ensure_conda(workspace, [f"python={FETCHED_PYTHON}"])
            venv.create(workspace, prefix / "bin" / "python", FETCHED_PYTHON)

    title = f"creating the environment {environment.name} in {venv.folder.parent}"
    key = fingerprint(repr(environment.sourced_ros))
    workspace.ensure(venv.folder.with_name("venv.done"), key, title, create, venv.python)


def _check_machine() -> None:
    library, version = platform.libc_ver()
    if (
        platform.machine() != "x86_64"
        or library != "glibc"
        or tuple(map(int, version.split("."))) < OLDEST_GLIBC
    ):
        raise SetupError(
            "the locked packages need x86_64 Linux with glibc 2.35 or later (Ubuntu 22.04, Debian 12); "
            f"this is {platform.machine()} with {library or 'no glibc'} {version}"
        )


def _lock(workspace: Workspace, environment: Environment, venv: Venv) -> Path:
    if environment.sourced_ros:
        stem = f"sourced-numpy{_numpy_major(workspace, venv)}"
    else:
        stem = DEFAULT if environment.runs_nodes else f"env-{environment.name}"
    return workspace.locks / f"{stem}.txt"


def _numpy_major(workspace: Workspace, venv: Venv) -> str:
    """Read from the metadata, as importing numpy would slow every start."""
    ask = [str(venv.python), "-P", "-c", "from importlib.metadata import version; print(version('numpy'))"]
    return subprocess.check_output(ask, env=workspace.variables, text=True).split(".")[0]


def _add_ros(
    workspace: Workspace, environment: Environment, venv: Venv, packages_key: str, variables: dict[str, str]
) -> None:
    if not environment.sourced_ros:
        variables[ROS_WHEELS_READY] = "1"
        prepend(
            variables,
            "LD_LIBRARY_PATH",
            [venv.folder / "lib", *sorted(venv.site_packages.glob("ros_*.libs"))],
        )
        prepend(variables, "AMENT_PREFIX_PATH", [venv.folder])

    prefix = venv.folder.with_name("install")
    workspace.ensure(
        prefix.with_suffix(".done"),
        fingerprint(packages_key, files=interfaces.sources(workspace.project)),
        "building the ROS interfaces",
        lambda: interfaces.build(workspace, venv, prefix, variables),
        prefix,
    )
    interfaces.ensure_links(workspace, prefix)
    prepend(variables, "PATH", [prefix / "bin"])
    prepend(variables, "AMENT_PREFIX_PATH", [prefix])
    prepend(variables, "LD_LIBRARY_PATH", [prefix / "lib"])
    prepend(variables, "PYTHONPATH", [interfaces.python_folder(prefix, venv.version), workspace.project])
    variables.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
