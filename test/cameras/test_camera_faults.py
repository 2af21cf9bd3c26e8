"""Cameras that go wrong while they run. None may pass off an old picture as a new one."""

import itertools
import time

import pytest
from cameras.camera_publishers import raw
from cameras.camera_world import assert_sees_the_table, until

from play_core.errors import CameraFault, PlayError


def later_ticks(driver, count=2):
    wanted = driver.ticks + count
    until(lambda: driver.ticks >= wanted)


@pytest.mark.parametrize("part", ["color", "depth"])
def test_a_silent_camera_is_named_and_may_come_back(lab, part):
    good, bad = lab.camera(), lab.camera()
    cameras = lab.open(left=good.settings, right=bad.settings | {"timeout_s": 0.3}, placed=False)
    until(lambda: not any(health.fault for health in cameras.health().values()))
    bad.paused.add(part)
    until(lambda: f"{bad.settings[f'{part}_topic']} has been silent" in str(cameras.health()["right"].fault))
    later_ticks(bad)
    with pytest.raises(PlayError, match=r"camera right: .*restart its driver"):
        cameras.observe()
    if part == "color":
        until(lambda: (frames := cameras.frames(32, 24)) and set(frames.views) == {"left"})
    bad.paused.clear()
    until(lambda: not cameras.health()["right"].fault)


@pytest.mark.parametrize("part", ["color", "depth"])
def test_new_stamps_on_the_same_pixels_are_a_frozen_camera(lab, part):
    driver = lab.camera()
    cameras = lab.open(left=driver.settings | {"frozen_frames": 4})
    driver.frozen.add(part)
    until(lambda: "frozen" in str(cameras.health()["left"].fault))
    with pytest.raises(
        PlayError, match=f"camera left: {driver.settings[f'{part}_topic']} is frozen.*restart"
    ):
        cameras.observe()


def test_depth_that_goes_wrong_after_a_good_view_is_a_fault_to_wait_out(lab):
    scale = [1.0]
    driver = lab.camera(depth=lambda depth_m: raw(depth_m.astype("float32") * scale[0], "32FC1"))
    (cameras := lab.open(left=driver.settings)).observe()
    scale[0] = 0.001
    later_ticks(driver)
    with pytest.raises(CameraFault, match=r"camera left: .*median"):
        cameras.observe()
    scale[0] = 1.0
    later_ticks(driver)
    assert_sees_the_table(cameras.observe().views["left"])


def test_a_camera_that_was_frozen_all_along_passes_only_if_it_is_said_to_have_no_noise(lab):
    driver = lab.camera()
    driver.frozen.add("color")
    with pytest.raises(PlayError, match=r"camera left: .* is frozen"):
        lab.open(left=driver.settings | {"frozen_frames": 4})
    assert_sees_the_table(lab.open(left=driver.settings | {"frozen_frames": 0}).observe().views["left"])


@pytest.mark.parametrize(
    ("make_clock", "cause"),
    [
        (lambda: itertools.repeat(time.time()).__next__, "is frozen: it repeats a stamp"),
        (lambda: lambda: time.time() + 300, r"has stamps (29|30)\d\.\d+ s ahead.*chrony"),
        (lambda: lambda: 0.0, "has stamps of zero.*stamps: arrival"),
        (lambda: time.monotonic, "has stamps that are not Unix time"),
    ],
)
def test_stamps_that_cannot_be_trusted_are_refused(lab, make_clock, cause):
    with pytest.raises(PlayError, match=f"camera left: .* {cause}"):
        lab.open(left=lab.camera(stamp=make_clock()).settings)


def test_a_clock_that_is_behind_is_refused(lab):
    driver = lab.camera(stamp=lambda: time.time() - 300)
    cameras = lab.open(left=driver.settings | {"timeout_s": 0.3, "start_timeout_s": 0.3}, placed=False)
    until(lambda: "s old on arrival" in cameras.health()["left"].fault)
    assert cameras.health()["left"].clock_offset_s == pytest.approx(-300, abs=30)
    assert cameras.frames(32, 24) is None
    with pytest.raises(PlayError, match="camera left"):
        cameras.observe()


def test_a_camera_without_stamps_can_go_by_arrival_and_is_given_its_latency(lab):
    driver = lab.camera(stamp=lambda: 0.0)
    cameras = lab.open(left=driver.settings | {"stamps": "arrival", "max_latency_s": 0.2})
    asked_s = time.time()
    observation = cameras.observe()
    assert asked_s <= observation.stamp_s <= time.time() - 0.2
    assert_sees_the_table(observation.views["left"])


def test_frames_that_were_on_their_way_are_not_taken_for_new_ones(lab):
    cameras = lab.open(left=lab.camera(stamp=lambda: time.time() - 0.2).settings)
    asked_s = time.time()
    assert cameras.observe().stamp_s >= asked_s
