"""Where a camera is: from files whose frames are not the image's, and from TF."""

from copy import copy
from types import SimpleNamespace

import numpy as np
import pytest
from cameras.camera_world import (
    BASE_FROM_CAMERA,
    LINK_FROM_OPTICAL,
    assert_sees_the_table,
    handeye_file,
    kinematics,
    opened,
    pose,
    until,
)

from play_core.errors import BadInput
from play_nodes.outside.camera_poses import pose_from_tf
from play_nodes.outside.transforms import Transforms
from play_rigs.hardware.camera_settings import CameraSettings

BASE_FROM_LINK = BASE_FROM_CAMERA @ np.linalg.inv(LINK_FROM_OPTICAL)
BASE_FROM_TCP = pose([0.55, 0.0, 0.5], [175, 0, 20])
# The Franka Hand, by its maker's figures.
BASE_FROM_FLANGE = BASE_FROM_TCP @ np.linalg.inv(pose([0, 0, 0.1034], [0, 0, -45]))
FLANGE_FROM_LINK = np.linalg.inv(BASE_FROM_FLANGE) @ BASE_FROM_LINK
ON_HAND = {"mount": "tcp"}


def with_link(lab):
    driver = lab.camera()
    lab.tf((f"{driver.name}_link", driver.frame, LINK_FROM_OPTICAL))
    return driver, f"{driver.name}_link"


def test_a_file_of_the_cameras_body_on_the_flange_is_resolved_through_tf_static(lab, tmp_path):
    driver, link = with_link(lab)
    file = handeye_file(tmp_path / "a.calib", "fr3_link8", link, FLANGE_FROM_LINK, "eye_in_hand")
    cameras = lab.open(
        wrist=driver.settings | ON_HAND | {"calibration": file}, tcp_at=lambda _: BASE_FROM_TCP
    )
    assert_sees_the_table(cameras.observe().views["wrist"])


def test_a_file_of_another_frame_is_refused_if_nothing_resolves_it(lab, tmp_path):
    driver = lab.camera()
    file = handeye_file(tmp_path / "a.calib", "panda_link0", "camera_link", BASE_FROM_LINK)
    with pytest.raises(BadInput, match=f"a.calib: is the pose of camera_link.*{driver.frame} on /tf_static"):
        lab.open(left=driver.settings | {"calibration": file, "timeout_s": 0.2})


def test_another_cameras_file_is_refused_though_tf_joins_the_two(lab, tmp_path):
    driver, link = with_link(lab)
    lab.tf(("panda_link0", link, BASE_FROM_LINK), ("panda_link0", "other_link", np.eye(4)))
    file = handeye_file(tmp_path / "a.calib", "panda_link0", "other_link", BASE_FROM_LINK)
    with pytest.raises(BadInput, match="other_link, which is not part of camera left"):
        lab.open(left=driver.settings | {"calibration": file})


def test_poses_may_come_from_tf(lab):
    (fixed, fixed_link), (wrist, wrist_link) = with_link(lab), with_link(lab)
    world_from_base = pose([1, 2, 0.7], [0, 0, 30])
    lab.tf(
        ("world", "panda_link0", world_from_base), ("/world", fixed_link, world_from_base @ BASE_FROM_LINK)
    )
    lab.tf(("panda_link8", wrist_link, FLANGE_FROM_LINK))
    cameras = lab.open(
        left=fixed.settings | {"pose_from": "tf"},
        wrist=wrist.settings | ON_HAND | {"pose_from": "tf"},
        tcp_at=lambda _: BASE_FROM_TCP,
    )
    for view in cameras.observe().views.values():
        assert_sees_the_table(view)


@pytest.mark.parametrize("prefix", ["", "ur_"])
def test_a_cameras_own_base_link_is_not_taken_for_the_robots(lab, prefix):
    arm, base = copy(kinematics()), f"{prefix}base_link"
    arm.link_names = ("base_link", *arm.link_names[1:])
    lab.tf(
        (base, prefix + arm.link_names[1], np.eye(4)),
        (base, "zed2_base_link", BASE_FROM_LINK),
        ("zed2_base_link", "optical", LINK_FROM_OPTICAL),
    )
    settings = CameraSettings(driver="ros", color_topic="/image", timeout_s=60)
    found = pose_from_tf("left", settings, SimpleNamespace(optical_frame=lambda: "optical"), arm, lab.node)
    assert found == pytest.approx(BASE_FROM_CAMERA)


@pytest.mark.parametrize(
    ("parent", "timeout_s", "cause"),
    [
        ("panda_hand", 60, "fixed to panda_hand; write `mount: tcp`"),
        ("panda_link4", 60, "is on panda_link4"),
        ("tripod", 0.2, "TF does not fix .* to panda_link0"),
    ],
)
def test_tf_that_does_not_fix_the_camera_to_its_mount_is_refused(lab, parent, timeout_s, cause):
    driver, link = with_link(lab)
    lab.tf((parent, link, np.eye(4)))
    with pytest.raises(BadInput, match=f"camera left: .*{cause}"):
        lab.open(left=driver.settings | {"pose_from": "tf", "timeout_s": timeout_s})


def test_the_listener_reports_a_frame_with_two_parents_and_survives_a_loop(lab):
    lab.tf(("a", "b", np.eye(4)), ("c", "b", np.eye(4)), ("b", "c", np.eye(4)))
    with Transforms(lab.node) as transforms:
        assert until(transforms.conflicts) == {"b": {"a", "c"}}
        assert transforms.lookup("elsewhere", "b") is None
    until(lambda: not lab.node.count_subscribers("/tf_static"))


def test_a_missing_file_names_the_command_before_any_camera_starts(tmp_path):
    camera = {"driver": "ros", "color_topic": "/image", "calibration": "absent.yaml"}
    with (
        pytest.raises(BadInput, match=r"absent.yaml: .*calibrate left --rig"),
        opened(tmp_path, left=camera),
    ):
        pass
