import os

import cv2
import numpy as np
import pytest
import yaml
from builders import facts, observation, pick_and_place, write_tasks

from play_core.demos.demo import read_demo
from play_core.demos.task import read_task, read_tasks
from play_core.demos.views import read_observation
from play_core.files import write_atomically


def test_a_demo_reads_back_as_it_was_written(tmp_path):
    demo, written = read_demo(write_tasks(tmp_path)), observation()
    np.testing.assert_allclose(demo.trajectory.base_from_tcp, pick_and_place().base_from_tcp, atol=1e-5)
    for name, view in demo.first().views.items():
        np.testing.assert_allclose(view.depth_m, written.views[name].depth_m, atol=5e-4)
        np.testing.assert_allclose(
            view.camera.base_from_camera, written.views[name].camera.base_from_camera, atol=1e-9
        )
        assert np.median(np.abs(view.rgb.astype(int) - written.views[name].rgb)) <= 2
    assert list(demo.final().views) == ["left", "right"]


def test_what_desktops_leave_in_folders_is_passed_over(tmp_path):
    folder = write_tasks(tmp_path)
    for junk in (tmp_path / "__MACOSX", tmp_path / "shelve/demos/.ipynb_checkpoints"):
        junk.mkdir()
    for junk in (
        folder / "._left.jpg",
        folder / "screenshot.png",
        folder / "notes.txt",
        tmp_path / "README.md",
    ):
        junk.write_text("junk")
    (task,) = read_tasks(tmp_path).values()
    assert list(task.demos["demo_0"].first().views) == ["left", "right"]


@pytest.mark.parametrize(
    ("needs", "expected"), [("[no, 2]", "no 2"), ("\n  - [tasse, étagère]", "tasse étagère"), ("", "")]
)
def test_names_in_facts_stay_text(tmp_path, needs, expected):
    write_tasks(tmp_path)
    text = f"\ufeffinstruction: Go.\r\nneeds: {needs}\r\ngives: [[a, b]]\r\n"
    (tmp_path / "shelve/task.yaml").write_text(text, encoding="utf-8")
    assert read_task(tmp_path / "shelve").needs == facts(expected)


def change_calibration(folder, **changes):
    content = yaml.safe_load((folder / "left.yaml").read_text())
    (folder / "left.yaml").write_text(yaml.safe_dump(content | changes))


def test_depth_is_scaled_by_its_unit(tmp_path):
    change_calibration(folder := write_tasks(tmp_path), depth_unit_m=0.0001)
    assert read_observation(folder).views["left"].depth_m[20, 20] == pytest.approx(0.08)


def test_a_distorted_image_is_straightened(tmp_path):
    folder, coefficients = write_tasks(tmp_path), [-0.4, 0.05, 0.0, 0.0, 0.0]
    change_calibration(folder, distortion_coefficients={"data": coefficients})
    matrix, point = observation().views["left"].camera.matrix, np.array([[0.45, 0.3, 1.0]])
    x, y = cv2.projectPoints(point, np.zeros(3), np.zeros(3), matrix, np.array(coefficients))[0].ravel()
    rows, columns = np.mgrid[:48, :64]
    spot = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 4)
    cv2.imwrite(str(folder / "left.jpg"), spot.astype(np.uint8))
    grey = read_observation(folder).views["left"].rgb[..., 0]
    assert np.unravel_index(grey.argmax(), grey.shape)[::-1] == pytest.approx((matrix @ point[0])[:2], abs=1)


def test_writing_goes_through_a_link_and_into_a_pipe(tmp_path):
    (tmp_path / "link").symlink_to("file")
    write_atomically(tmp_path / "link", "text")
    assert ((tmp_path / "link").is_symlink(), (tmp_path / "file").read_text()) == (True, "text")
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        write_atomically(tmp_path / "pipe", "text")
        assert pipe.read() == "text"
