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


def entries(variables: Mapping[str, str], name: str) -> list[str]:
    """The folders of a search path."""
    return [entry for entry in variables.get(name, "").split(os.pathsep) if entry]


def prepend(variables: dict[str, str], name: str, folders: Iterable[Path]) -> None:
    if joined := os.pathsep.join([*map(str, folders), *entries(variables, name)]):
        variables[name] = joined


def outside(variables: Mapping[str, str]) -> dict[str, str]:
    """The variables without what an enclosing `./run` added, whose libraries would break another Python."""
    kept = dict(variables)
    project = kept.pop(ENTERED_PROJECT, None)
    if project is None:
        return kept
    for name in (ROS_WHEELS_READY, "VIRTUAL_ENV"):
        kept.pop(name, None)
    for name in SEARCH_PATHS:
        theirs = [
            entry
            for entry in entries(kept, name)
            if entry != project and not entry.startswith(f"{project}/.run/")
        ]
        kept.pop(name, None)
        if theirs:
            kept[name] = os.pathsep.join(theirs)
    return kept


def as_shell(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """The shell commands that turn one set of variables into the other."""
    lines = [f"unset {name}" for name in before if name not in after]
    lines += [
        f"export {name}={shlex.quote(value)}" for name, value in after.items() if before.get(name) != value
    ]
    return "\n".join(lines)
