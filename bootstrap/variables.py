"""Environment variables: entering one of the project's environments, and leaving it again."""

import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

SEARCH_PATHS = (
    "AMENT_PREFIX_PATH",
    "CMAKE_PREFIX_PATH",
    "LD_LIBRARY_PATH",
    "PATH",
    "PYTHONPATH",
    "__EGL_VENDOR_LIBRARY_DIRS",
)
# Unless this is set, the PyPI builds of ROS restart every Python in order to set LD_LIBRARY_PATH.
ROS_WHEELS_READY = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"
ENTERED_PROJECT = "ROBOT_PLAY_PROJECT"


def prepend(variables: dict[str, str], name: str, folders: Iterable[Path]) -> None:
    entries = [*map(str, folders), *filter(None, variables.get(name, "").split(os.pathsep))]
    if entries:
        variables[name] = os.pathsep.join(entries)


def outside(variables: Mapping[str, str]) -> dict[str, str]:
    """The variables without what an enclosing `./run` added, whose libraries would break another Python."""
    kept = dict(variables)
    project = kept.pop(ENTERED_PROJECT, None)
    if project is None:
        return kept
    for name in (ROS_WHEELS_READY, "VIRTUAL_ENV"):
        kept.pop(name, None)
    for name in SEARCH_PATHS:
        entries = [
            entry
            for entry in kept.pop(name, "").split(os.pathsep)
            if entry and entry != project and not entry.startswith(f"{project}/.run/")
        ]
        if entries:
            kept[name] = os.pathsep.join(entries)
    return kept


def as_shell(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """The shell commands that turn one set of variables into the other."""
    lines = [f"unset {name}" for name in before if name not in after]
    lines += [
        f"export {name}={shlex.quote(value)}" for name, value in after.items() if before.get(name) != value
    ]
    return "\n".join(lines)
