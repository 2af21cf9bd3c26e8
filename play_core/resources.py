"""Where the project's own files are."""

import os
import xml.etree.ElementTree as ET
from pathlib import Path

from play_core.errors import PlayError


def share_dir() -> Path:
    """The folder that holds `config/`, `launch/` and `msg/`, in a checkout or an installation."""
    for parent in Path(__file__).resolve().parents:
        for folder in (parent, parent / "share" / "robot_play"):
            if (folder / "package.xml").is_file() and (folder / "config").is_dir():
                return folder
    raise PlayError("robot_play's config folder is not installed: install the package again")


def project_version() -> str:
    """Read from `package.xml`, which a checkout, pip and colcon all have."""
    return ET.parse(share_dir() / "package.xml").findtext("version", "")


def cache_dir() -> Path:
    """The folder for what can be made again, such as scripted demos. `ROBOT_PLAY_CACHE` moves it."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "robot_play"
    return Path(os.environ.get("ROBOT_PLAY_CACHE") or default)
