"""Brings a virtual environment into line with a lock file."""

import re
from pathlib import Path

from bootstrap.variables import ROS_WHEELS_READY
from bootstrap.venvs import Venv, canonical
from bootstrap.workspace import Workspace


def locked_names(lock: Path) -> set[str]:
    return {canonical(name) for name in re.findall(r"^([\w.-]+)==", lock.read_text(), flags=re.MULTILINE)}


def unhashed_part(lock: Path) -> Path:
    """The pins of torch and its CUDA libraries, which have no hashes so that any build of torch will do."""
    return lock.with_suffix(".torch.txt")


def sync(workspace: Workspace, venv: Venv, lock: Path, installer: Path) -> None:
    """Install what the lock names and remove what it doesn't. pip does it, so its configuration applies."""
    variables = {**workspace.variables, ROS_WHEELS_READY: "1"}
    variables.pop("PYTHONPATH", None)

    def pip(*arguments: str | Path) -> None:
        workspace.run(installer, "-I", "-m", "pip", "--python", venv.python, *arguments, variables=variables)

    torch = unhashed_part(lock)
    wanted = locked_names(lock) | (locked_names(torch) if torch.exists() else set())
    venv.forget_broken_packages()
    if unwanted := venv.installed() - wanted:
        pip("uninstall", "--yes", *sorted(unwanted))
        # Packages may share files, as builds of OpenCV do.
        venv.forget_broken_packages()
    # Python compiles the few modules that it imports; compiling them all would double the wait.
    install = ("install", "--no-compile", "--no-warn-script-location", "--progress-bar=raw")
    pip(*install, "--require-hashes", "--no-deps", "--requirement", lock)
    if torch.exists():
        pip(*install, "--no-warn-conflicts", "--constraint", torch, "torch")
    venv.make_scripts_movable()
