"""Checks of what is installed. None of them downloads or installs anything."""

import importlib
import importlib.util
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from play_cli.doctor.findings import Finding, failed, ok, warning
from play_core.extras import install_command
from play_core.perception.settings import PerceptionSettings
from play_core.resources import share_dir
from play_rigs.franka.child import interpreter_for

REINSTALL = "run `./run setup` in the checkout, or install as docs/install.md says"

_MESSAGE_PACKAGES = ("sensor_msgs.msg", "std_srvs.srv", "tf2_msgs.msg", "control_msgs.action")
_LEAST_BYTES, _AMPLE_BYTES = 10**9, 20 * 10**9
_IMPORT_S = 45
_DRIVER_FIXES = {
    "pylibfranka": f"run {install_command('franka')} (Python 3.12 or older), or set arm.python",
    "pyrealsense2": f"run {install_command('realsense')}, and `apt install libusb-1.0-0`",
}


def ros() -> Iterator[Finding]:
    try:
        from rclpy.utilities import get_rmw_implementation_identifier

        middleware = get_rmw_implementation_identifier()
    except (ImportError, RuntimeError) as error:
        yield failed(f"rclpy does not load ({error}); source your ROS 2, or {REINSTALL}")
    else:
        yield ok(f"rclpy of {os.environ.get('ROS_DISTRO') or 'the wheels'}, with {middleware}")


def interfaces(declared: Path | None = None) -> Iterator[Finding]:
    """That each one in `declared`, by default the project's own folder, has been built."""
    wanted = [
        (f"robot_play.{kind}", path.stem)
        for kind in ("msg", "srv", "action")
        for path in sorted((declared or share_dir()).glob(f"{kind}/*.{kind}"))
    ]
    try:
        from rclpy.type_support import check_for_type_support

        for package in _MESSAGE_PACKAGES:
            importlib.import_module(package)
        for package, name in wanted:
            check_for_type_support(getattr(importlib.import_module(package), name))
    except Exception as error:  # rosidl has exceptions of its own, which differ between releases.
        yield failed(f"they are not all built ({error}); {REINSTALL}")
    else:
        yield ok(f"all {len(wanted)} messages, services and actions load")


def backbone(settings: PerceptionSettings) -> Iterator[Finding]:
    """Looks for the files only, since loading them takes a gigabyte and many seconds."""
    if missing := [name for name in ("torch", "transformers") if not importlib.util.find_spec(name)]:
        yield failed(f"{missing[0]} is not installed; {REINSTALL}")
        return
    from huggingface_hub import try_to_load_from_cache

    from play_core.perception.backbone import model_sources

    name = model_sources(settings.recipe_backbone)[0]
    folder, files = Path(name).expanduser(), ("config.json", "model.safetensors")
    if folder.is_dir() or name.startswith(("/", ".", "~")) or name.count("/") > 1:
        if absent := [file for file in files if not (folder / file).is_file()]:
            yield failed(f"{folder} lacks {' and '.join(absent)}; correct perception.backbone")
        else:
            yield ok(f"{folder} holds a model")
    elif all(isinstance(try_to_load_from_cache(name, file), str) for file in files):
        yield ok(f"{name} is downloaded")
    else:
        yield warning(
            f"{name} is not downloaded yet, so the first play needs the network; "
            "without one, copy the model here and name its folder in perception.backbone"
        )


def disk(folder: Path) -> Iterator[Finding]:
    free = shutil.disk_usage(folder).free
    message = f"{free / 1e9:.1f} GB free in {folder}"
    if free >= _AMPLE_BYTES:
        yield ok(message)
    else:
        verdict = failed if free < _LEAST_BYTES else warning
        yield verdict(f"{message}, and play records every attempt; make room, or give play --out elsewhere")


def driver(module: str, python: str | None = None) -> Finding:
    """Imported in a process of its own, as play does."""
    program = f"import {module} as m; print(getattr(m, '__version__', ''))"
    interpreter, variables = interpreter_for(python)
    try:
        result = subprocess.run(
            [*interpreter, "-c", program],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_IMPORT_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if result.returncode == 0:
            return ok(f"{result.stdout.strip()} loads".strip(), module)
        cause = result.stderr.strip().rpartition("\n")[2] or f"exit code {result.returncode}"
    return failed(f"it does not load ({cause}); {_DRIVER_FIXES[module]}", module)
