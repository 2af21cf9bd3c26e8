"""The files that describe the package agree with one another."""

import re
import tomllib
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from bootstrap.packages import pins
from bootstrap.venvs import canonical
from play_nodes.graph import NODES

PROJECT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))
EXTRAS, GROUPS = PYPROJECT["project"]["optional-dependencies"], PYPROJECT["dependency-groups"]
MANIFEST = ET.parse(PROJECT / "package.xml")
ALWAYS = [one for name in EXTRAS.keys() - {"ros", "view"} for one in EXTRAS[name]]
COMMON = [*PYPROJECT["project"]["dependencies"], *ALWAYS, *GROUPS["build"]]
BESIDE_ROS = [text for text in COMMON if Requirement(text).name != "numpy"]
LOCKED = {
    "tools": GROUPS["tools"],
    "default": [*COMMON, *EXTRAS["ros"], *GROUPS["build-ros"]],
    "sourced-numpy1": BESIDE_ROS,
    "sourced-numpy2": BESIDE_ROS,
    **{name: group for name, group in GROUPS.items() if name.startswith("env-")},
}


def versions(name):
    return {key: pin for lock in PROJECT.glob(f"locks/{name}.*txt") for key, pin in pins(lock).items()}


@pytest.mark.parametrize("name", LOCKED)
def test_the_lock_meets_pyproject(name):
    locked = versions(name)
    for requirement in map(Requirement, LOCKED[name]):
        version = locked.get(canonical(requirement.name))
        assert version, f"{requirement} is missing: ./run lock"
        assert version in requirement.specifier, f"{requirement} is locked at {version}: ./run lock"


@pytest.mark.parametrize("name", ["sourced-numpy1", "sourced-numpy2"])
def test_a_sourced_ros_keeps_its_own_packages(name):
    assert [key for key in versions(name) if key in ("numpy", "empy") or key.startswith("ros-")] == []


def test_pip_and_ros_give_one_version_and_licence():
    for field in ("name", "version", "license", "description"):
        assert MANIFEST.findtext(field) == PYPROJECT["project"][field]


def test_every_interface_package_that_is_imported_is_declared():
    code = "".join(file.read_text("utf-8") for file in PROJECT.glob("play_*/**/*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) (\w+)\.(?:msg|srv|action)\b", code, re.MULTILINE))
    declared = {entry.text for tag in ("depend", "exec_depend") for entry in MANIFEST.findall(tag)}
    assert imported - declared <= {"robot_play"}
    assert "std_msgs" in imported


def test_every_node_has_an_executable():
    listed = re.search(r"foreach\(node ([^)]*)\)", (PROJECT / "CMakeLists.txt").read_text())
    assert set(listed[1].split()) >= set(NODES)
