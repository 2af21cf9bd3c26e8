"""A multi-fingered hand on a moving wrist: what its policy senses, and what its actions mean."""

from typing import Final

DEXTEROUS_FILE = "dexterous.safetensors"
ASSEMBLIES: Final = ("peg", "gear")
