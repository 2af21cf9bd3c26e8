"""A rig file: which robot plays, where, and within what limits."""

from pathlib import Path
from typing import Literal

from play_core.errors import BadInput
from play_core.files import Section, merged, read_yaml, validate
from play_core.motion.settings import SafetySettings
from play_core.resources import share_dir


class RigFile(Section):
    """`config/rigs/mujoco.yaml` explains each field."""

    kind: Literal["mujoco"]
    robot: str
    scene: str
    real_time: bool
    network: Literal["loopback", "system"]
    safety: SafetySettings


def built_in_rigs() -> dict[str, Path]:
    return {file.stem: file for file in sorted((share_dir() / "config" / "rigs").glob("*.yaml"))}


def load_rig(name_or_path: str) -> RigFile:
    """A built-in rig, or a user's file laid over the built-in one of its `kind`. Raises BadInput."""
    built_in = built_in_rigs()
    path = built_in.get(name_or_path, Path(name_or_path))
    if not path.suffix and not path.exists():
        raise BadInput(f"{path}: unknown rig; give a YAML file or one of: {', '.join(built_in)}")
    content = read_yaml(path)
    kind = content.get("kind")
    if not isinstance(kind, str) or kind not in built_in:
        raise BadInput(f"{path}: kind: must be one of: {', '.join(built_in)}")
    rig = validate(RigFile, merged(read_yaml(built_in[kind]), content), path)
    files = {"robot": Path(rig.robot), "scene": Path(rig.scene)}
    found = {
        field: str((path.parent / file.expanduser()).absolute())
        for field, file in files.items()
        if file.suffix
    }
    return rig.model_copy(update=found)
