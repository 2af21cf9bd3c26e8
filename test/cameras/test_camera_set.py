"""Which frames are chosen. Each is fed by hand, so that their order is certain."""

import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from cameras.camera_world import pose

from play_core.errors import PlayError
from play_core.geometry.lens import Lens
from play_rigs.hardware import camera_feed, camera_set
from play_rigs.hardware.camera_feed import Feed
from play_rigs.hardware.camera_set import CameraSet
from play_rigs.hardware.camera_settings import CameraSettings

START_S = 1.8e9


class Bench(threading.Condition):
    """Time passes only while the cameras wait, which is when the next frame of the script comes."""

    def __init__(self, monkeypatch, names, depth=False, **settings):
        super().__init__()
        self.now_s, self.script = 0.0, []
        clock = SimpleNamespace(time=lambda: START_S + self.now_s, monotonic=lambda: self.now_s)
        monkeypatch.setattr(camera_feed, "time", clock)
        monkeypatch.setattr(camera_set, "time", clock)
        settings = CameraSettings(driver="ros", color_topic="/image", frozen_frames=0, **settings)
        self.feeds = {name: Feed(name, settings, self) for name in (*names, "depth")}
        sources = {
            name: SimpleNamespace(
                color=self.feeds[name],
                depth=self.feeds["depth"] if depth else None,
                check=lambda: None,
                lacking=lambda: None,
                silence=lambda feed: "plug it in",
                lens=lambda: Lens.pinhole(4, 4, np.array([[4, 0, 2], [0, 4, 2], [0, 0, 1]])),
                rgb=lambda frame: np.full((4, 4, 3), frame.content, np.float32),
                undistorted=lambda rgb: rgb,
                depth_m=lambda frame, color: np.full((4, 4), frame.content),
            )
            for name in names
        }
        self.cameras = CameraSet(sources, dict.fromkeys(names, settings), self, self.tcp_at)

    def tcp_at(self, stamp_s):
        return pose([stamp_s - START_S, 0, 0], [0, 0, 90])

    def plan(self, name, stamps_s, latency_s):
        self.script = sorted([*self.script, *((stamp_s + latency_s, name, stamp_s) for stamp_s in stamps_s)])

    def wait(self, timeout=None):
        if not self.script:
            self.now_s += timeout
            return
        self.now_s, name, stamp_s = self.script.pop(0)
        self.feeds[name].add(START_S + stamp_s, np.zeros(1), stamp_s)

    def taken_s(self):
        return {name: float(view.rgb[0, 0, 0]) for name, view in self.cameras.observe().views.items()}


def test_a_quick_camera_waits_for_a_slow_ones_frame_of_the_same_moment(monkeypatch):
    bench = Bench(monkeypatch, ["quick", "slow"], max_skew_s=0.01)
    bench.plan("quick", np.arange(0, 1, 0.03), latency_s=0.01)
    bench.plan("slow", [-0.2, -0.001, 0.195, 0.395], latency_s=0.4)
    assert bench.taken_s() == pytest.approx({"quick": 0.39, "slow": 0.395})


def test_cameras_that_never_coincide_are_both_named(monkeypatch):
    bench = Bench(monkeypatch, ["left", "right"])
    bench.plan("left", np.arange(0, 9, 0.2), latency_s=0.01)
    bench.plan("right", np.arange(0.08, 9, 0.2), latency_s=0.01)
    with pytest.raises(PlayError, match=r"cameras left and right: .*0\.080 s apart.*max_skew_s"):
        bench.cameras.observe()
    assert bench.now_s < 21


@pytest.mark.parametrize("lag_s", [0, 0.004])
def test_colour_whose_depth_was_lost_does_not_get_a_neighbours(monkeypatch, lag_s):
    bench = Bench(monkeypatch, ["left"], depth=True)
    bench.plan("left", [-0.08, -0.05, -0.02, 0.01, 0.07, 0.10], latency_s=0.1)
    bench.plan("depth", np.add([-0.08, -0.05, -0.02, 0.04, 0.10], lag_s), latency_s=0.09)
    view = bench.cameras.observe().views["left"]
    assert (view.rgb[0, 0, 0], view.depth_m[0, 0]) == pytest.approx((0.10, 0.10 + lag_s))


def test_a_slow_frame_from_a_clock_that_is_ahead_does_not_look_fresh(monkeypatch):
    bench = Bench(monkeypatch, ["left"], start_timeout_s=1)
    bench.plan("left", [0.31], latency_s=-0.3)
    bench.plan("left", [0.34], latency_s=0.01)
    with pytest.raises(PlayError, match="camera left"):
        bench.cameras.observe()


def test_a_silent_camera_is_given_up_at_its_deadline(monkeypatch):
    bench = Bench(monkeypatch, ["left"], timeout_s=2, start_timeout_s=7)
    with pytest.raises(PlayError, match="camera left: left is silent; plug it in"):
        bench.cameras.observe()
    assert bench.now_s == pytest.approx(7, abs=0.11)
    with pytest.raises(PlayError):
        bench.cameras.observe()
    assert bench.now_s == pytest.approx(9, abs=0.21)


def test_a_wrist_camera_is_where_the_hand_was_at_its_stamp(monkeypatch):
    bench = Bench(monkeypatch, ["wrist"], mount="tcp")
    bench.cameras.mount_from_camera["wrist"] = pose([0.05, 0, 0], [0, 0, 0])
    bench.plan("wrist", [0.1], latency_s=0.3)
    assert bench.cameras.observe().views["wrist"].camera.position_m == pytest.approx([0.1, 0.05, 0], abs=1e-6)


def test_the_stream_gives_each_moment_once_and_health_measures_it(monkeypatch):
    bench = Bench(monkeypatch, ["left"])
    assert bench.cameras.frames(2, 2) is None
    bench.plan("left", [0.0, 0.1, 0.2], latency_s=0.04)
    while bench.script:
        bench.wait()
    frames = bench.cameras.frames(2, 2)
    assert frames.stamp_s == START_S + 0.2
    assert frames.views["left"].rgb.shape == (2, 2, 3)
    assert frames.views["left"].camera.matrix[0].tolist() == [2, 0, 0.75]
    assert bench.cameras.frames(2, 2) is None
    health = bench.cameras.health()["left"]
    assert (health.rate_hz, health.clock_offset_s) == pytest.approx((10, -0.04), abs=1e-4)
    assert health.fault is None


def test_blank_depth_is_not_frozen_but_blank_colour_is():
    settings = CameraSettings(driver="ros", color_topic="/image")
    feeds = [Feed("it", settings, threading.Condition(), is_depth) for is_depth in (True, False)]
    for feed in feeds:
        for age_s in (0.2, 0.1):
            feed.add(time.time() - age_s, np.zeros(64, np.uint8), None)
    assert ["frozen" in str(feed.latest.fault) for feed in feeds] == [False, True]
