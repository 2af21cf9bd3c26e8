from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from calibration.calibration_world import CHARUCO, LENS, make_world, photograph

from play_cli.calibrate import live
from play_cli.keys import ENTER, EndOfInput
from play_cli.main import main
from play_core.calibration import session
from play_core.calibration.files import read_mounting
from play_core.calibration.folder import CaptureFolder, Notes, read_captures
from play_core.calibration.session import Collector
from play_core.errors import PlayError
from play_core.sensing import ArmState

WORLD = make_world(9, False, count=8)
REST_S, TICK_S = 4.0, 0.25


@cache
def picture_at(index):
    return photograph(CHARUCO, WORLD.camera_from_board[index])


class GuidedRig:
    """Rests at each pose in turn, on a clock that each reading advances. Its pictures can be late."""

    def __init__(self, folder, late_s=0.0):
        self.folder, self.late_s, self.now_s, self.begun, self.grips = folder, late_s, 0.0, [], []

    def tcp_at(self, stamp_s):
        return WORLD.base_from_hand[int(stamp_s / REST_S)]

    def state(self):
        self.now_s += TICK_S
        return ArmState(self.now_s, *np.zeros((3, 7)), 0.0, self.tcp_at(self.now_s), 0.0)

    def picture(self):
        return picture_at(max(0, int((self.now_s - self.late_s) / REST_S))), self.now_s

    def begin(self):
        notes = Notes(camera="left", board=str(CHARUCO), mount="base", poses_of="tcp")
        self.begun.append(CaptureFolder(self.folder / str(len(self.begun)), notes, CHARUCO, LENS, []))
        return Collector(self.begun[-1], self, self.picture)

    def guide(self, keys):
        """`keys` holds what is pressed, or raised, once that many captures have been taken."""

        def poll(_):
            key = keys.pop(sum(len(folder.captures) for folder in self.begun), None)
            if isinstance(key, BaseException):
                raise key
            return key

        return live.guide(self.begin, poll, self.grips.append, 30, self.folder / "left.yaml")


def assert_holds(folder, indices):
    captures = read_captures(folder.path, Notes()).captures
    assert len(captures) == len(indices)
    for capture, index in zip(captures, indices, strict=True):
        assert capture.base_from_hand == pytest.approx(WORLD.base_from_hand[index], abs=1e-6)
        assert capture.readings[0].camera_from_board == pytest.approx(
            WORLD.camera_from_board[index], abs=0.01
        )


def test_takes_each_pose_once_with_its_own_picture_until_they_suffice(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "WANTED_CAPTURES", 6)
    rig = GuidedRig(tmp_path, late_s=1.0)
    assert_holds(rig.guide({2: EndOfInput()}), range(6))
    assert not rig.grips


def test_writes_the_file_that_the_rig_names(tmp_path, monkeypatch, capsys):
    rig = GuidedRig(tmp_path)
    rig.cameras = SimpleNamespace(raw=lambda _: (rig.picture()[0], LENS, rig.now_s))
    rig.grip_by_hand = rig.grips.append
    monkeypatch.setattr(session, "WANTED_CAPTURES", 7)
    monkeypatch.setattr(live, "open_real_rig", lambda *_, placed: nullcontext(rig))
    keys = iter("g")
    monkeypatch.setattr(live, "Keys", lambda: nullcontext(SimpleNamespace(poll=lambda _: next(keys, None))))
    (tmp_path / "rig.yaml").write_text(
        "kind: franka\narm: {address: 127.0.0.1}\nsafety: {grasp_force_n: 12}\n"
        "cameras: {left: {driver: ros, color_topic: /left/image_raw, calibration: poses/front.yaml}}\n"
    )
    assert main(["calibrate", "lfet", "--rig", str(tmp_path / "rig.yaml")]) == 2
    assert "choose from left" in capsys.readouterr().err
    assert main(["calibrate", "left", "--rig", str(tmp_path / "rig.yaml")]) == 0
    assert WORLD.error(read_mounting(tmp_path / "poses/front.yaml").parent_from_child)[0] < 3
    assert rig.grips == [12]


def test_takes_nothing_while_the_arm_creeps(tmp_path):
    rig = GuidedRig(tmp_path)
    rig.tcp_at = lambda stamp_s: WORLD.base_from_hand[0] + np.eye(4, k=3) * 0.002 * stamp_s
    collector = rig.begin()
    assert {collector.step() for _ in range(12)} == {"let go of the arm"}


@pytest.mark.parametrize("ending", [KeyboardInterrupt(), PlayError("the camera is lost")])
def test_an_interruption_loses_no_capture(tmp_path, capsys, ending):
    rig = GuidedRig(tmp_path)
    with pytest.raises(type(ending)):
        rig.guide({2: ending})
    assert_holds(rig.begun[0], range(2))
    assert f"robot-play calibrate {rig.begun[0].path} --out" in capsys.readouterr().err


def test_gripping_again_starts_afresh_and_enter_ends(tmp_path):
    rig = GuidedRig(tmp_path)
    assert_holds(rig.guide({0: "o", 1: "g", 3: ENTER}), range(2))
    assert rig.grips == [None, 30]
    assert_holds(rig.begun[0], [0])


def test_goes_on_and_says_what_lacks_while_the_hand_turns_about_one_axis(tmp_path):
    collector = GuidedRig(tmp_path).begin()
    collector.folder.captures.extend(make_world(0, False, count=25, turns_deg=(2, 2, 60)).captures())
    assert "one axis" in collector.lacking
