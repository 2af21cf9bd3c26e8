import pytest

from play_core.errors import BadInput
from play_core.files import read_yaml, validate
from play_core.store.session import Session
from play_rigs.rig_file import load_rig


def rig_of(folder, camera):
    (path := folder / "rig.yaml").write_text(
        f"kind: franka\narm:\n  address: 127.0.0.1\ncameras:\n  left: {camera}\n"
    )
    return load_rig(path)


@pytest.mark.parametrize(
    "typed",
    [
        "012345670123",
        "_012345670123",
        "'_012345670123'",
        "048122071889",
        "000000000000",
        "827312071234",
        "f0245993",
    ],
)
def test_a_serial_survives_the_rig_file_and_the_session(tmp_path, typed):
    rig = rig_of(tmp_path, f"{{driver: realsense, serial: {typed}}}")
    session = Session(tmp_path / "session")
    session.begin_run({"rig": rig.model_dump(mode="json")})
    again = validate(type(rig), session.read()["rig"], session.file)
    assert again == rig
    assert again.cameras["left"].serial == typed.strip("'_")


def test_yaml_changes_no_digits_anywhere(tmp_path):
    (path := tmp_path / "any.yaml").write_text("a: [007, 1_2, 12:30, 0x1F, 0b11, 0, -12, 1.5]\n010: x")
    assert read_yaml(path) == {"a": ["007", "1_2", "12:30", "0x1F", "0b11", 0, -12, 1.5], "010": "x"}
    assert rig_of(tmp_path, "{driver: realsense, rate_hz: 015}").cameras["left"].rate_hz == 15


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ("{driver: realsense, serial: 1.23457E+11}", "serial: must be the letters and digits"),
        ("{driver: realsense, color_topic: /image}", "color_topic: is only for `driver: ros`"),
        ("{driver: realsense, pose_from: tf}", "optical_frame: is missing"),
        ("{driver: realsense, depth_width: 848}", "both depth_width and depth_height"),
        ("{driver: ros}", "color_topic: is missing"),
        ("{driver: ros, color_topic: /my camera/image}", "not a ROS name"),
        ("{driver: ros, colour_topic: /image}", "did you mean color_topic"),
    ],
)
def test_a_wrong_camera_section_names_the_field(tmp_path, camera, cause):
    with pytest.raises(BadInput, match=f"rig.yaml: cameras.left.*{cause}"):
        rig_of(tmp_path, camera)
