"""The real library, in the camera's real process, playing a recording."""

import os
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyrealsense2 as rs
import pytest
from cameras.camera_world import (
    BASE_FROM_CAMERA,
    MATRIX,
    assert_sees_the_table,
    brown,
    fisheye,
    handeye_file,
    opened,
    pose,
    rig_with,
    until,
)
from cameras.realsense_recording import COLOR_FROM_DEPTH, SERIAL, record

from play_core.errors import BadInput, CameraFault, PlayError
from play_core.geometry.lens import Lens
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.realsense import camera
from play_rigs.realsense.capture import capture
from play_rigs.realsense.clock import DeviceClock
from play_rigs.realsense.optics import registered
from play_rigs.realsense.wire import receive

BARREL = (-0.25, 0.08, 0.001, -0.001, 0.01)
FISHEYE = (0.03, -0.02, 0.01, 0.0)


def ftheta(x, y):
    scale = np.arctan(2 * np.hypot(x, y) * np.tan(0.45)) / 0.9 / np.hypot(x, y)
    return x * scale, y * scale


MODELS = {
    "brown_conrady": (BARREL, brown(*BARREL)),
    "modified_brown_conrady": (BARREL, brown(*BARREL)),
    "inverse_brown_conrady": (BARREL, brown(*BARREL)),
    "kannala_brandt4": ((*FISHEYE, 0), fisheye(*FISHEYE)),
    "ftheta": ((0.9, 0, 0, 0, 0), ftheta),
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return record(tmp_path_factory.mktemp("realsense") / "plain.db3")


def capturing(parent):
    """The camera processes of that parent."""
    found = []
    for children in Path(f"/proc/{parent}/task").glob("*/children"):
        with suppress(OSError):
            found += [int(pid) for pid in children.read_text().split() if is_capturing(pid)]
    return found


def is_capturing(pid):
    with suppress(OSError):
        return b"realsense.capture" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


@pytest.mark.parametrize("model", MODELS)
def test_a_known_point_lands_in_its_place(tmp_path, model):
    with opened(tmp_path, left=record(tmp_path / "a.db3", model, *MODELS[model])) as cameras:
        assert_sees_the_table(cameras.observe().views["left"])


def test_a_camera_is_found_by_serial_stamped_on_this_clock_and_closed(tmp_path, recorded):
    with opened(tmp_path, left=recorded | {"serial": f"_{SERIAL}"}) as cameras:
        for _ in range(8):
            asked_s = time.time()
            observation = cameras.observe()
            assert asked_s <= observation.stamp_s <= time.time()
        assert_sees_the_table(observation.views["left"])
        [pid] = capturing(os.getpid())
    assert not is_capturing(pid)


@pytest.fixture(scope="module")
def plugged_in(tmp_path_factory):
    """A context that lists two playback devices as it would list cameras on USB."""
    context, folder = rs.context('{"dds": false}'), tmp_path_factory.mktemp("plugged_in")
    files = [record(folder / f"{serial}.db3", serial=serial)["recording"] for serial in (SERIAL, "999")]
    devices = [context.load_device(file) for file in files]
    for device in devices:
        device.set_real_time(False)
    yield context
    for file in files:
        context.unload_device(file)


def test_a_live_camera_warms_up_and_keeps_its_global_time(plugged_in):
    settings = CameraSettings(driver="realsense", serial=SERIAL, width=320, height=240, warm_up_frames=2)
    ours, theirs = socket.socketpair()
    with theirs, ThreadPoolExecutor() as pool, ours:
        pool.submit(capture, rs, plugged_in, settings, theirs)
        until(lambda: select.select([ours], [], [], 0)[0])
        assert receive(ours)[0]["description"]["depth"]["width"] == 240
        until(lambda: select.select([ours], [], [], 0)[0])
        number = (receive(ours)[0]["stamp_s"] - 1) * 30
    assert round(number, 3) in (3, 4, 5, 6)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, f"serial: is missing.*{SERIAL}"),
        ({"serial": "12"}, "no RealSense 12; .*999"),
        (
            {"serial": SERIAL},
            "cannot give 640×480 at 30 Hz.*color has 320×240 at 30; depth has 240×180 at 30",
        ),
    ],
)
def test_what_is_not_plugged_in_is_answered_with_what_is(plugged_in, settings, cause):
    with pytest.raises(BadInput, match=cause):
        capture(rs, plugged_in, CameraSettings(driver="realsense", **settings), None)


def test_a_wrong_serial_lists_the_cameras_there_are(tmp_path, recorded):
    with (
        pytest.raises(BadInput, match=f"camera left: serial: there is no RealSense 12345670123.*{SERIAL}"),
        opened(tmp_path, left=recorded | {"serial": SERIAL[1:]}),
    ):
        pass


def test_a_missing_library_names_its_extra(tmp_path, recorded, monkeypatch):
    (tmp_path / "pyrealsense2.py").write_text("raise ModuleNotFoundError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with (
        pytest.raises(BadInput, match=r"camera left: .*pip install.*\[realsense\]"),
        opened(tmp_path, left=recorded),
    ):
        pass


def test_a_frozen_camera_is_named(tmp_path):
    settings = record(tmp_path / "a.db3", frozen=True) | {"frozen_frames": 3}
    with pytest.raises(PlayError, match=r"camera left: its \w+ is frozen"), opened(tmp_path, left=settings):
        pass


def test_a_camera_that_hangs_is_named_and_killed_on_close(tmp_path, recorded, monkeypatch):
    with opened(tmp_path, placed=False, left=recorded | {"timeout_s": 0.2}) as cameras:
        until(lambda: not cameras.health()["left"].fault)
        [pid] = capturing(os.getpid())
        os.kill(pid, signal.SIGSTOP)
        until(lambda: "has been silent" in str(cameras.health()["left"].fault))
        with pytest.raises(PlayError, match=r"camera left: .*plug it in again"):
            cameras.observe()
        monkeypatch.setattr(camera, "CLOSE_S", 0.3)
    until(lambda: not is_capturing(pid))


def test_a_camera_that_drops_out_is_opened_again(tmp_path, recorded):
    with opened(tmp_path, placed=False, left=recorded) as cameras:
        cameras.observe()
        [pid] = capturing(os.getpid())
        os.kill(pid, signal.SIGKILL)
        until(lambda: cameras.health()["left"].fault)
        with pytest.raises(CameraFault, match="camera left"):
            cameras.observe()
        until(lambda: not cameras.health()["left"].fault)
        assert cameras.observe().views["left"].depth_m is not None


def test_a_hung_camera_does_not_outlive_a_killed_parent(tmp_path, recorded):
    code = (
        "import sys, threading, time\n"
        "from play_rigs.realsense.camera import CameraSettings, RealSenseCamera\n"
        "settings = CameraSettings.model_validate_json(sys.argv[1])\n"
        "feed = RealSenseCamera('left', settings, threading.Condition(), None).color\n"
        "for _ in range(3000):\n"
        "    time.sleep(0.02)\n"
        "    if feed.latest: print(flush=True)"
    )
    settings = rig_with(tmp_path, left=recorded).cameras["left"].model_dump_json()
    with subprocess.Popen([sys.executable, "-c", code, settings], stdout=subprocess.PIPE) as parent:
        try:
            parent.stdout.readline()
            [pid] = capturing(parent.pid)
            os.kill(pid, signal.SIGSTOP)
        finally:
            parent.kill()
    until(lambda: not is_capturing(pid))


def test_camera_link_is_resolved_by_the_cameras_own_extrinsics_and_other_links_are_not(tmp_path, recorded):
    base_from_link = BASE_FROM_CAMERA @ COLOR_FROM_DEPTH @ np.linalg.inv(pose([0, 0, 0], [-90, 0, -90]))
    settings = recorded | {
        "calibration": handeye_file(tmp_path / "a.calib", "fr3_link0", "camera_link", base_from_link)
    }
    with opened(tmp_path, left=settings | {"depth": False}) as cameras:
        assert_sees_the_table(cameras.observe().views["left"], depth=False)
    handeye_file(tmp_path / "a.calib", "fr3_link0", "bracket_link", base_from_link)
    with (
        pytest.raises(BadInput, match=r"pose of bracket_link.*optical_frame"),
        opened(tmp_path, left=settings),
    ):
        pass


def test_registration_keeps_the_nearer_surface_and_leaves_its_shadow_unknown():
    depth_m = np.full((240, 320), 1.0, np.float32)
    depth_m[:, 100:140] = 0.25
    row_m = registered(depth_m, MATRIX, pose([0.01, 0, 0], [0, 0, 0]), Lens.pinhole(320, 240, MATRIX))[50]
    # At a focal length of 300, the wall shifts by 3 pixels and the post by 12.
    expected_m = np.repeat([np.nan, 1, np.nan, 0.25, 1], [3, 100, 9, 40, 168])
    np.testing.assert_allclose(row_m, expected_m, rtol=1e-6)


def test_a_frame_that_was_held_up_keeps_its_age_and_a_counter_may_wrap():
    clock = DeviceClock(0.03)
    arrivals = [(7.0, 100.05), (7.1, 100.13), (7.2, 102.0), (0.1, 102.13)]
    stamps_s = [clock.stamp_s("color", device_s, arrival_s) for device_s, arrival_s in arrivals]
    assert stamps_s == pytest.approx([100.02, 100.1, 100.2, 102.1])
