import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from calibration.calibration_world import CHARUCO, LENS, make_world, photograph

from play_cli.main import main
from play_core.calibration.files import read_mounting
from play_core.calibration.folder import CaptureFolder, Notes, save_capture
from play_core.calibration.solution import Capture

WORLD = make_world(8, True, count=8)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Capture 3 has the pose of capture 4, and capture 8 shows nothing."""
    notes = Notes(camera="wrist", board=str(CHARUCO), mount="tcp", poses_of="tcp")
    folder = CaptureFolder(tmp_path_factory.mktemp("saved") / "captures", notes, CHARUCO, LENS, [])
    for index, seen in enumerate(WORLD.camera_from_board):
        capture = Capture(f"{index + 1}.png", WORLD.base_from_hand[3 if index == 2 else index], [])
        save_capture(folder, photograph(CHARUCO, seen) * (index != 7), capture)
    return folder.path


@pytest.fixture
def calibrate(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main(["calibrate", *map(str, arguments)])
        return code, *capsys.readouterr()

    return run


def test_solves_a_folder_and_keeps_the_earlier_result(saved, calibrate):
    code, out, _ = calibrate(saved, "--json")
    summary = json.loads(out)
    assert code == 0
    assert {row["name"]: row["status"] for row in summary["captures"] if row["status"] != "used"} == {
        "3.png": "dropped",
        "8.png": "no board",
    }
    assert WORLD.error(read_mounting(Path("calibration/wrist.yaml")).parent_from_child)[0] < 3
    assert cv2.imread(summary["picture"]).any()

    code, out, _ = calibrate(saved, "--poses-of", "flange")
    assert "dropped: 3.png" in out
    assert "behind the flange; if the poses are of the fingertips" in out
    assert read_mounting(Path("calibration/wrist.yaml.old1")).parent_frame == "the fingertips"


def edit(name, old, new):
    return lambda folder: (folder / name).write_text((folder / name).read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("spoil", "flags", "words"),
    [
        (lambda folder: (folder / "2.png").unlink(), [], "ends in 2"),
        (lambda folder: (folder / "poses.csv").unlink(), [], "holds no poses"),
        (lambda folder: (folder / "intrinsics.yaml").unlink(), [], "--intrinsics"),
        (lambda folder: (folder / "1.png").write_bytes(b"\x89PNG"), [], "1.png: is not a whole"),
        (edit("poses.csv", "\n2,", "\n1,"), [], "poses.csv: line 3: image"),
        (edit("captures.yaml", "poses_of: tcp", "poses_of: hand"), [], "captures.yaml: poses_of"),
        (edit("captures.yaml", "camera: wrist", "camera: ../wrist"), [], "captures.yaml"),
        (edit("intrinsics.yaml", "image_width: 640", "image_width: 848"), [], "848×480"),
        (Path, ["--board", "apriltag 36h11 48mm"], "no picture shows"),
        (Path, ["--board", "chessboard 9x6 23.6"], "unit"),
        (Path, ["--mount", "base"], "wrong mount"),
        (Path, ["--out", "wrist.calib"], "ends in .yaml"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(saved, calibrate, tmp_path, spoil, flags, words):
    spoil(folder := shutil.copytree(saved, tmp_path / "copy"))
    code, out, error = calibrate(folder, *flags)
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert words in error
    assert list(tmp_path.iterdir()) == [folder]


def test_prints_the_board(calibrate):
    assert calibrate("--print", "board.pdf", "--board", "apriltag 36h11 120mm id 3")[0] == 0
    assert Path("board.pdf").read_bytes().startswith(b"%PDF")


def test_the_real_chessboard_is_larger_than_its_note_says(shared_data, calibrate):
    folder = shared_data / "hand_eye/data-eye-in-hand"
    measured, stated = (json.loads(calibrate(folder, "--json", *more)[1]) for more in ([], ["--trust-board"]))
    assert (measured["mount"], measured["frame"], measured["quality"]["captures_used"]) == (
        "tcp",
        "unstated",
        8,
    )
    assert 26 < measured["quality"]["square_mm"] < 27.2
    for key in ("held_out_px", "held_out_mm"):
        assert measured["quality"][key] < 0.75 * stated["quality"][key]


def test_the_real_tag(shared_data, calibrate):
    summary = json.loads(calibrate(shared_data / "hand_eye/data-eye-to-hand", "--json")[1])
    assert (summary["mount"], summary["quality"]["captures_used"], summary["quality"]["square_mm"]) == (
        "base",
        8,
        48,
    )
    assert np.max([row["held_out_mm"] for row in summary["captures"]]) < 6
