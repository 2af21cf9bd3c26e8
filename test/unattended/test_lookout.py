"""Bumped, dark and silent cameras, on rendered views."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from builders import settings_with
from scipy.spatial.transform import Rotation
from unattended.household_world import ROBOT, SCENE, on_table

from play_core.checks.mounts import Mounts
from play_core.errors import CameraFault, Interrupted, NeedsPerson
from play_core.geometry.poses import make_pose, transform
from play_core.play.lookout import Lookout
from play_rigs.assets.layout import random_layout
from play_rigs.faults import Faults
from play_rigs.mujoco.rig import MujocoRig


def knock(degrees, shift_m=(0, 0, 0)):
    return make_pose(shift_m, Rotation.from_euler("y", degrees, degrees=True))


@pytest.fixture(scope="module")
def see():
    """Each view has the things laid out anew."""
    rng = np.random.default_rng(0)
    with MujocoRig(SCENE, ROBOT) as rig:

        def see(**knocks):
            rig.knocks = knocks
            rig.arrange(random_layout(SCENE, rng))
            return rig.observe()

        see.rig, see.first = rig, see()
        yield see


@pytest.fixture
def mounts(see, tmp_path):
    told = []
    mounts = Mounts(tmp_path / "cameras", ["wrist"], 0.005, told.append)
    mounts.checked(see.first, is_home=True)
    mounts.told = told
    return mounts


def test_moved_things_and_another_light_are_no_bump(see, mounts):
    for gain in (1.0, 0.5, 1.3):
        scene = see()
        views = {
            name: replace(one, rgb=(one.rgb * gain).clip(max=255).astype(np.uint8))
            for name, one in scene.views.items()
        }
        assert mounts.checked(replace(scene, views=views), is_home=True).views == views
    for x_m in (0.35, 0.38):
        see.rig.arrange({"bowl": on_table("bowl", x_m, 0.0)})
        assert len(mounts.checked(see.rig.observe(), is_home=True).views) == 3


@pytest.mark.parametrize(
    ("name", "bump"), [("left", knock(0.6)), ("right", knock(-4, (0.01, 0.02, 0))), ("wrist", knock(2))]
)
def test_a_bumped_camera_is_left_out_until_it_is_recalibrated_even_after_a_restart(
    see, mounts, tmp_path, name, bump
):
    restarted = Mounts(tmp_path / "cameras", ["wrist"], 0.005, mounts.told.append)
    with pytest.raises(CameraFault, match=f"camera {name}: has been bumped"):
        restarted.checked(see(**{name: bump}), is_home=True)
    scene = see(**{name: bump})
    found = restarted.checked(scene, is_home=True).views[name].camera.base_from_camera
    true, ahead_m = scene.views[name].camera.base_from_camera @ bump, np.array([0, 0, 0.8])
    assert np.linalg.norm(transform(found, ahead_m) - transform(true, ahead_m)) < 0.002
    assert "recalibrated" in mounts.told[-1]


def test_a_camera_that_is_knocked_far_round_stays_out_until_it_is_back(see, mounts):
    with pytest.raises(CameraFault):
        mounts.checked(see(left=knock(35)), is_home=True)
    assert mounts.checked(see(left=knock(35)), is_home=True).views.keys() == {"right", "wrist"}
    assert len(mounts.checked(see(), is_home=True).views) == 3


def test_with_no_camera_left_play_waits_and_then_a_person_is_needed(see, mounts, tmp_path, monkeypatch):
    monkeypatch.setattr("play_core.checks.mounts._MOST_BLIND_LOOKS", 1)
    scene = see(**dict.fromkeys(("left", "right", "wrist"), knock(2)))
    for _ in range(2):
        with pytest.raises(CameraFault):
            mounts.checked(scene, is_home=True)
    with pytest.raises(NeedsPerson, match="run `doctor`"):
        mounts.checked(scene, is_home=True)
    with pytest.raises(CameraFault, match="has been bumped"):
        Mounts(tmp_path / "cameras", ["wrist"], 0.005, print).checked(scene, is_home=True)


def test_parking_a_little_off_does_not_pass_for_a_new_calibration_of_the_wrist_camera(see, mounts):
    see(wrist=knock(3))
    see.rig.put_arm(np.add(ROBOT.home_rad, 0.008))
    with pytest.raises(CameraFault, match="camera wrist: has been bumped"):
        mounts.checked(see.rig.observe(), is_home=True)


def lookout(mounts, views, stopping=lambda: False, **changes):
    def observe():
        if isinstance(view := next(views), Exception):
            raise view
        return view

    settings = settings_with(play=changes).play
    cameras = SimpleNamespace(observe=observe)
    return Lookout(cameras, mounts, settings, ["wrist"], lambda: True, stopping, mounts.told.append)


def test_darkness_and_a_dropout_are_waited_out_and_told_once(see, mounts, monkeypatch):
    monkeypatch.setattr("play_core.play.lookout._POLL_S", 1e-3)
    monkeypatch.setattr("play_core.play.lookout._RETRY_S", 1e-3)
    dark = Faults(dark=True).dimmed(see.first)
    cameras = lookout(
        mounts, iter([dark, dark, CameraFault("silent"), see.first, CameraFault("a blip"), see.first])
    )
    with pytest.raises(CameraFault):
        cameras.observe()
    cameras.await_view(lambda: False)
    assert cameras.observe().views == see.first.views
    assert mounts.told == [
        "camera left: it is too dark; turn the lights on, or uncover it",
        "a blip",
    ]
    with pytest.raises(NeedsPerson, match="too dark"):
        lookout(mounts, iter([dark]), patience_h=0).await_view(lambda: False)
    with pytest.raises(Interrupted):
        lookout(mounts, iter([dark]), stopping=lambda: True).observe()
