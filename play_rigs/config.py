"""Finds the robot and scene files that come with the project."""

from pathlib import Path

from play_core.errors import BadInput
from play_core.resources import share_dir


def config_file(kind: str, name_or_path: str | Path) -> Path:
    """The path as given or, for a bare name, `config/KINDs/NAME.yaml`."""
    path = Path(name_or_path)
    if str(path) != path.stem:
        return path
    known = {file.stem: file for file in sorted((share_dir() / "config" / f"{kind}s").glob("*.yaml"))}
    if path.stem not in known:
        raise BadInput(f"{path}: unknown {kind}; give a YAML file or one of: {', '.join(known)}")
    return known[path.stem]
