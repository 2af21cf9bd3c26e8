"""A multi-fingered hand on a moving wrist: what its policy senses, and what its actions mean."""

from pathlib import Path
from typing import Literal, get_args

DEXTEROUS_FILE = "dexterous.safetensors"
Assembly = Literal["peg", "gear"]
ASSEMBLIES: tuple[Assembly, ...] = get_args(Assembly)


def dexterous_file(checkpoint: Path) -> Path:
    """A checkpoint may be named by its folder or by that file."""
    return checkpoint if checkpoint.is_file() else checkpoint / DEXTEROUS_FILE
