"""Exits with 0 if this Python has every dependency that pyproject.toml names, and with 1 otherwise."""

import re
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
names = (re.split(r"[^\w.-]", requirement)[0] for requirement in project["dependencies"])
sys.exit(not all(list(distributions(name=name)) for name in names))
