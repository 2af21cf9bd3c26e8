import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from calibration.calibration_world import LENS
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from play_core.calibration.files import read_mounting, write_mounting
from play_core.calibration.intrinsics import read_intrinsics
from play_core.calibration.mounting import BASE, FLANGE, OPTICAL, TCP, UNSTATED, Mounting, mount_from_child
from play_core.demos.views import read_observation
from play_core.errors import BadInput
from play_core.geometry.lens import Lens
from play_core.geometry.poses import make_pose
from play_rigs.kinematics import UrdfKinematics
from play_rigs.robot import load_robot

POSE = make_pose([0.9, -0.2, 0.6], Rotation.from_rotvec([1.0, -2.0, 0.3]))
CALIB = """\
parameters:
  name: wrist
  calibration_type: {kind}
  robot_base_frame: fr3_link0
  robot_effector_frame: fr3_link8
  tracking_base_frame: camera_link
  tracking_marker_frame: board
  freehand_robot_movement: true
transform:
  translation: {{x: 5.0e-02, y: 1e-05, z: 0.04}}
  rotation: {{x: 0.0, y: 0.0, z: 0.0, w: 1.0}}
"""


@pytest.fixture(scope="module")
def kinematics():
    return UrdfKinematics(load_robot("panda"))


def saved_by_opencv(path, keys, coefficients, size=(640, 480)):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.writeComment("flags: +fix_aspectRatio")
    for key, value in zip(keys, (*size, LENS.matrix, np.array([coefficients], float)), strict=True):
        storage.write(key, value)
    storage.release()
    return path


KEYS = st.sampled_from(
    [
        ("image_width", "image_height", "camera_matrix", "distortion_coefficients"),
        ("width", "height", "cameraMatrix", "distCoeffs"),
        ("image_Width", "image_Height", "K", "D"),
    ]
)
SUFFIXES = st.sampled_from([".yml", ".xml", ".json"])


@given(
    SUFFIXES,
    KEYS,
    st.sampled_from([4, 5, 8, 14]).flatmap(lambda n: st.lists(st.floats(-2, 2), min_size=n, max_size=n)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_reads_what_opencv_writes_however_an_editor_saved_it(suffix, keys, coefficients, encoding):
    with tempfile.TemporaryDirectory() as folder:
        path = saved_by_opencv(Path(folder, f"camera{suffix}"), keys, coefficients)
        path.write_text(path.read_text(), encoding, newline="\r\n")
        lens = read_intrinsics(path)
    assert (lens.width, lens.height) == (640, 480)
    assert lens.matrix == pytest.approx(LENS.matrix)
    assert lens.coefficients == pytest.approx(coefficients)


@given(SUFFIXES, KEYS, st.integers(0, 500), st.integers(0, 40), st.text("[]{}<>:,-.x0\n ", max_size=3))
def test_a_damaged_file_is_read_or_refused_in_one_line(suffix, keys, start, length, put):
    with tempfile.TemporaryDirectory() as folder:
        path = saved_by_opencv(Path(folder, f"camera{suffix}"), keys, LENS.coefficients)
        text = path.read_text()
        path.write_text(text[:start] + put + text[start + length :])
        try:
            outcome = read_intrinsics(path)
        except BadInput as error:
            outcome = str(error)
        assert isinstance(outcome, Lens) or (outcome.startswith(str(path)) and "\n" not in outcome)


@pytest.mark.parametrize(
    ("name", "fx", "k1"),
    [
        ("calibration_files/opencv_left_intrinsics.yml", 535.9157, -0.26637),
        ("calibration_files/usb_cam/camera_info.yaml", 438.7834, -0.36198),
        ("hand_eye/data-eye-in-hand/franka_camera.xml", 607.5931, 0),
    ],
)
def test_reads_real_files(shared_data, name, fx, k1):
    lens = read_intrinsics(shared_data / name)
    assert (lens.width, lens.matrix[0, 0], lens.coefficients[0]) == pytest.approx((640, fx, k1), abs=1e-4)


def test_a_misspelt_distortion_is_not_taken_for_none(tmp_path):
    path = saved_by_opencv(tmp_path / "a.yml", ("width", "height", "K", "distorsion"), LENS.coefficients)
    with pytest.raises(BadInput, match=r"distorsion: .*distortion_coefficients"):
        read_intrinsics(path)


@pytest.mark.parametrize("lens", [LENS, Lens(640, 480, LENS.matrix, "equidistant", [0.05, -0.01, 0, 0])])
def test_a_lens_projects_as_it_undistorts(lens):
    point_m = np.array([0.35, -0.25, 1.0])
    pixel = lens.project(point_m)
    assert lens.normalised(pixel) == pytest.approx(point_m[:2], abs=1e-6)
    columns = np.tile(np.arange(640, dtype=np.float32), (480, 1))
    x, y, _ = lens.matrix @ point_m
    assert lens.undistorted(columns)[round(y), round(x)] == pytest.approx(pixel[0], abs=0.3)


def test_what_is_written_serves_an_observation_and_keeps_every_earlier_file(tmp_path):
    path = tmp_path / "left.yaml"
    path.write_text("depth_unit_m: 0.0001\n")
    kept = [
        write_mounting(path, LENS, Mounting(False, BASE, OPTICAL, pose)) for pose in (np.eye(4), POSE, POSE)
    ]
    assert kept[0].read_text() == "depth_unit_m: 0.0001\n"
    assert read_mounting(kept[1]).parent_from_child == pytest.approx(np.eye(4))
    assert kept[2] is None
    content = yaml.safe_load(path.read_text())
    assert (content["format_version"], content["depth_unit_m"]) == (1, 0.0001)
    assert {"camera_name", "rectification_matrix", "projection_matrix"} <= set(content)
    cv2.imwrite(str(tmp_path / "left.png"), np.zeros((480, 640, 3), np.uint8))
    assert read_observation(tmp_path).views["left"].camera.base_from_camera == pytest.approx(POSE)
    assert read_intrinsics(path).coefficients == pytest.approx(LENS.coefficients)
    assert read_mounting(path).lens is None
    path.write_text(path.read_text().replace("format_version: 1", "format_version: 2"))
    with pytest.raises(BadInput, match="format_version"):
        read_mounting(path)


def test_the_flange_is_never_taken_for_the_fingertips(tmp_path, kinematics):
    def in_tcp(parent):
        write_mounting(tmp_path / "wrist.yaml", LENS, Mounting(True, parent, OPTICAL, np.eye(4), LENS))
        return mount_from_child(read_mounting(tmp_path / "wrist.yaml"), "tcp", kinematics)

    assert in_tcp(TCP) == pytest.approx(np.eye(4))
    assert in_tcp(FLANGE) == pytest.approx(make_pose([0, 0, -0.1034], Rotation.from_euler("z", np.pi / 4)))
    assert read_mounting(tmp_path / "wrist.yaml").lens.matrix == pytest.approx(LENS.matrix)
    with pytest.raises(BadInput, match="--poses-of"):
        in_tcp(UNSTATED)


def test_reads_easy_handeye2_whatever_the_links_prefix(tmp_path, kinematics):
    path = tmp_path / "wrist.calib"
    path.write_text(CALIB.format(kind="eye_on_base"))
    assert mount_from_child(read_mounting(path), "base", kinematics)[:3, 3] == pytest.approx(
        [0.05, 1e-5, 0.04]
    )
    path.write_text(CALIB.format(kind="eye_in_hand"))
    mounting = read_mounting(path)
    assert (mounting.parent_frame, mounting.child_frame) == ("fr3_link8", "camera_link")
    assert mount_from_child(mounting, "tcp", kinematics)[2, 3] == pytest.approx(0.04 - 0.1034)
    with pytest.raises(BadInput, match="mount: tcp"):
        mount_from_child(mounting, "base", kinematics)


@pytest.mark.parametrize(
    ("on_hand", "parent"),
    [(True, "fr3_link6"), (True, "panda_leftfinger"), (True, "panda_EE"), (False, "map")],
)
def test_refuses_a_parent_that_is_not_fixed_to_the_mount(kinematics, on_hand, parent):
    with pytest.raises(BadInput, match=parent):
        mount_from_child(Mounting(on_hand, parent, OPTICAL, POSE), "tcp" if on_hand else "base", kinematics)
