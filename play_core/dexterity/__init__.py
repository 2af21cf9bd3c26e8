"""A multi-fingered hand on a moving wrist: what its policy senses, and what its actions mean."""

from typing import Literal, get_args

DEXTEROUS_FILE = "dexterous.safetensors"
Assembly = Literal["peg", "gear"]
ASSEMBLIES: tuple[Assembly, ...] = get_args(Assembly)
