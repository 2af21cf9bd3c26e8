import re

import numpy as np
import pytest
from builders import observation
from hypothesis import given
from hypothesis import strategies as st

from play_core.demos.calibration import Calibration, write_calibration
from play_core.errors import BadInput
from play_core.files import load_yaml, read_yaml
from play_core.settings import load_settings
from play_rigs.rig_file import load_rig

CAMERA = observation().views["right"].camera


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(text):
        path.write_text(text, encoding="utf-8")
        return path

    path = tmp_path_factory.mktemp("habits") / "é.yaml"
    return save


@pytest.fixture
def calibration(tmp_path):
    write_calibration(tmp_path / "left.yaml", CAMERA)
    return (tmp_path / "left.yaml").read_text()


@given(st.lists(st.floats(-2000, 2000), min_size=2, max_size=5))
def test_decimal_commas_read_as_points(saved, values):
    first, *rest = (f"{one:.4f}" for one in values)
    text = f"a: {first}\nb: [{first}, {', '.join(rest)}]\nc: {{x: {first}, y: {rest[0]}}}\nd:\n- {first}\n"
    expected = read_yaml(saved(text))
    assert read_yaml(saved(text.replace(".", ","))) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("[640,480]", [640, 480]),
        ("[1,0,0, 0,1,0]", [1, 0, 0, 0, 1, 0]),
        ("{x: 1,y: 2}", {"x": 1, "y": 2}),
        ("Pour 0,5 litres", "Pour 0,5 litres"),
        ("'0,5'", "0,5"),
        ("'[1; 2]'", "[1; 2]"),
    ],
)
def test_other_commas_stay(saved, value, expected):
    assert read_yaml(saved(f"a: {value}")) == {"a": expected}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text),
        lambda text: re.sub(r"\w+:", lambda key: key[0].title(), text),
        lambda text: f"# saved today\n\nLeft camera (lab 2)\n\n{text}",
        lambda text: f"Camera left_low\nCalibrated 3 May, 14:30\n{text}",
        lambda text: re.sub(
            r"\[.*?\]", lambda one: one[0].replace(",", ";").replace(".", ","), text, flags=re.DOTALL
        ),
    ],
)
def test_a_calibration_reads_the_same(saved, calibration, change):
    camera = load_yaml(Calibration, saved(change(calibration))).camera()
    np.testing.assert_allclose(camera.matrix, CAMERA.matrix)
    np.testing.assert_allclose(camera.base_from_camera, CAMERA.base_from_camera, atol=1e-9)


def test_settings_and_rigs_read_the_same(saved):
    assert load_settings(saved("Overnight\nPlay:\n  Exploration: 0,25")).play.exploration == 0.25
    assert load_rig(saved("KIND: mujoco\nSafety: {MAX_SPEED_M_S: 0,25}")).safety.max_speed_m_s == 0.25


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("play:\n  patience_h: 1,500", "line 2: .* write 1500 or 1.500"),
        ("Patience_h 2\nplay: {}", "not valid YAML"),
        ("spread false\nplay: {}", "not valid YAML"),
        ("play: {looks: 2, Looks: 3}", "Looks: unknown setting"),
    ],
)
def test_what_is_unclear_is_not_guessed(saved, text, cause):
    with pytest.raises(BadInput, match=cause):
        load_settings(saved(text))


def test_a_quaternion_without_names_is_asked_about(saved, calibration):
    with pytest.raises(BadInput, match="whether w comes first or last"):
        load_yaml(Calibration, saved(re.sub(r"rotation: \{[^}]*\}", "rotation: [1, 0, 0, 0]", calibration)))
