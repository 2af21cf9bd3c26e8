"""A fault in a scene or robot file is reported in one line that names the file and the field."""

import re
from functools import reduce
from operator import getitem

import numpy as np
import pytest
import yaml
from motion.motion_world import CONFIG, ROBOT
from rigs.rig_world import SCENE

from play_core.errors import BadInput
from play_core.files import read_yaml
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene

SCENE_FILE, ROBOT_FILE = CONFIG / "scenes" / "household.yaml", CONFIG / "robots" / "panda.yaml"


def assert_bad(load, original, folder, field, value, cause):
    """Sets a dotted field in a copy, or removes it for None."""
    content, path = read_yaml(original), folder / "mine.yaml"
    *parents, key = field.split(".")
    if value is None:
        del reduce(getitem, parents, content)[key]
    else:
        reduce(getitem, parents, content)[key] = value
    path.write_text(yaml.safe_dump(content))
    with pytest.raises(BadInput, match=f"^{re.escape(str(path))}: {cause}[^\n]*$"):
        load(path)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("format_version", 2, "format_version"),
        ("room", None, "room: is missing"),
        ("things.bowl.color", [1, 0, 0], "things.bowl.color: .* did you mean colour"),
        ("things.bowl.colour", [255, 0, 0], "things.bowl.colour.0"),
        ("things.bowl.mass_kg", np.nan, "things.bowl.mass_kg"),
        ("things.bowl.kind", "plate", "things.bowl.kind: .*'pineapple'"),
        ("things.bowl.size_m", [0.19, 0.1, 0.05], "things.bowl: .* round.* size_m"),
        ("things.bowl.size_m", [190, 190, 50], "things.bowl: is larger than the area"),
        ("things.mug.starts_on", "desk", "things.mug.starts_on: desk .* choose from"),
        ("things.mug.start_area.x_m", [1, 2], "things.mug.start_area: reaches beyond table"),
        ("furniture.shelf.size_m", [0.54, 0.25, 0.01], "furniture.shelf: size_m is too small"),
        ("furniture.shelf.yaw_rad", 1.5, "furniture.shelf: work_area reaches beyond"),
        ("furniture.table.work_area.x_m", [0.7, 0.3], "furniture.table.work_area.x_m: .* lower bound first"),
        ("cameras", {}, "cameras"),
        ("cameras.left.look_at_m", [1.07, 0.34, 0], "cameras.left: look_at_m"),
        ("cameras.wrist.noise.max_depth_m", 0.01, "cameras.wrist.noise: min_depth_m"),
        ("tasks.bowl_onto_shelf.gives", [["bowl", "sink"]], "tasks.bowl_onto_shelf.gives: sink"),
        ("tasks.bowl_onto_shelf.gives", [["bowl", "table"]], "tasks.bowl_onto_shelf.gives: .* nothing to do"),
    ],
)
def test_a_fault_in_a_scene_file(tmp_path, field, value, cause):
    assert_bad(load_scene, SCENE_FILE, tmp_path, field, value, cause)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("urdf", "absent.urdf", "urdf: absent.urdf: no such file"),
        ("urdf", "mine.yaml", "urdf: .* not valid XML"),
        ("tcp_frame", "tip", "tcp_frame: tip .* panda_hand_tcp"),
        ("base_frame", "panda_link1", "base_frame: .* choose from panda_link0"),
        ("finger_joint_names", ["panda_finger_joint1"], "joint_names: .* panda_finger_joint2"),
        ("home_rad", [0] * 6, "home_rad .* 7 joints"),
        ("home_rad", [0] * 7, "home_rad puts panda_joint4 outside"),
        ("limits.jerk_rad_s3", [1], "limits: jerk_rad_s3 has 1 values"),
    ],
)
def test_a_fault_in_a_robot_file(tmp_path, field, value, cause):
    assert_bad(load_robot, ROBOT_FILE, tmp_path, field, value, cause)


@pytest.mark.parametrize(("load", "known"), [(load_scene, "household"), (load_robot, "panda")])
def test_an_unknown_name_lists_the_known_ones_and_a_missing_file_is_named(tmp_path, load, known):
    with pytest.raises(BadInput, match=f"other: unknown .* {known}"):
        load("other")
    with pytest.raises(BadInput, match=r"other\.yaml: no such file"):
        load(tmp_path / "other.yaml")


@pytest.mark.parametrize(
    ("load", "original", "expected"), [(load_scene, SCENE_FILE, SCENE), (load_robot, ROBOT_FILE, ROBOT)]
)
def test_a_file_saved_on_windows_reads_the_same(tmp_path, load, original, expected):
    path = tmp_path / "mine.yml"
    path.write_text(original.read_text(), encoding="utf-16", newline="\r\n")
    assert load(path) == expected
