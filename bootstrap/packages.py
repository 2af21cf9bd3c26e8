"""Brings a virtual environment into line with a lock file. pip does it, so its configuration applies."""

import re
from pathlib import Path

from bootstrap.tools import ensure_tools
from bootstrap.variables import ROS_WHEELS_READY
from bootstrap.venvs import Venv, canonical
from bootstrap.workspace import Workspace, fingerprint

# One of these exists where an NVIDIA GPU has its driver: on Linux, and under WSL.
NVIDIA_DRIVER_FILES = (Path("/dev/nvidiactl"), Path("/usr/lib/wsl/lib/libcuda.so.1"))
# Python compiles the few modules that it imports; compiling them all would double the wait.
INSTALL = ("install", "--no-compile", "--no-warn-script-location", "--progress-bar=raw")


def ensure_packages(workspace: Workspace, venv: Venv, lock: Path) -> str:
    """Install what the lock names and remove what it doesn't. Returns a key that changes with the lock."""
    # torch and its CUDA libraries are pinned without hashes, so that any build of torch will do.
    torch_lock = lock.with_suffix(".torch.txt")
    locks = [file for file in (lock, torch_lock) if file.exists()]
    key = fingerprint(venv.version, files=locks)

    def install_hashed() -> None:
        if unwanted := venv.installed().difference(*map(pins, locks)):
            _pip(workspace, venv, "uninstall", "--yes", *sorted(unwanted))
        # pip would skip a version that the system has, whose commands run on the system's Python.
        force = ["--force-reinstall"] if venv.sees_system_packages else []
        _pip(workspace, venv, *INSTALL, *force, "--require-hashes", "--no-deps", "--requirement", lock)

    # The stamps lie inside the virtual environment, so that they go when that does.
    title = f"installing the packages of locks/{lock.name}; the first time takes some minutes"
    workspace.ensure(venv.folder / "packages.done", key, title, install_hashed, venv.python)
    if torch_lock.exists():
        _ensure_torch(workspace, venv, torch_lock, key)
    return key


def _ensure_torch(workspace: Workspace, venv: Venv, lock: Path, key: str) -> None:
    """pip prefers a `+cpu` build wherever it is offered one, which suits only a machine with no GPU."""
    if any(file.exists() for file in NVIDIA_DRIVER_FILES):
        device, requirement = "GPU", f"torch!={pins(lock)['torch']}+cpu"
    else:
        device, requirement = "CPU", "torch"
    workspace.ensure(
        # One for each device, since machines with and without a GPU may share the checkout.
        venv.folder / f"torch-{device}.done",
        key,
        f"installing PyTorch, to run on the {device}",
        lambda: _pip(workspace, venv, *INSTALL, "--no-warn-conflicts", "--constraint", lock, requirement),
        venv.python,
    )


def pins(lock: Path) -> dict[str, str]:
    found = re.findall(r"^([\w.-]+)==(\S+)", lock.read_text(), flags=re.MULTILINE)
    return {canonical(name): version for name, version in found}


def _pip(workspace: Workspace, venv: Venv, *arguments: str | Path) -> None:
    variables = {**workspace.variables, ROS_WHEELS_READY: "1"}
    variables.pop("PYTHONPATH", None)
    # An interruption breaks packages, and so does removing one that shared its files with another.
    venv.forget_broken_packages()
    pip = (ensure_tools(workspace).python, "-I", "-m", "pip", "--python", venv.python)
    workspace.run(*pip, *arguments, variables=variables)
    venv.make_scripts_movable()
