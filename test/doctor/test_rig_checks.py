"""Each check of a machine or a rig, given what it would find on a faulty one."""

import os
import shutil
import signal
import sys
import threading
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from builders import arm_state

from play_cli.doctor import frames, install, simulator
from play_cli.doctor.cameras import rate_finding
from play_cli.doctor.findings import CannotCheck, Check, Status, ok
from play_cli.doctor.graph import (
    IMAGES,
    JOINTS,
    Graph,
    Heard,
    Publisher,
    Wanted,
    check_arm_clocks,
    check_qos,
    check_topics,
)
from play_cli.doctor.real_rig import arm_findings, latch_finding
from play_cli.doctor.real_time import check_real_time
from play_cli.doctor.runner import findings_of, run_checks
from play_core.errors import PlayError
from play_core.geometry.poses import invert, make_pose
from play_core.settings import load_settings
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.hardware.latch import Latch
from play_rigs.hardware.link import Mode
from play_rigs.kinematics import UrdfKinematics
from play_rigs.robot import load_robot

KINEMATICS = UrdfKinematics(load_robot("panda"))
NOW_S = 1.8e9
ARM = Wanted("/joint_states", "arm.joint_state_topics", (JOINTS,))
COLOR = Wanted("/cam/image", "cameras.left.color_topic", IMAGES)


def assert_fails(findings, fix, status=Status.FAILED):
    (finding,) = findings
    assert finding.status is status
    assert fix in finding.message


def graph_of(topics, stamp_s=NOW_S):
    """From each topic's publishers."""
    offered = {name: {one.type_name for one in publishers} for name, publishers in topics.items()}
    return Graph(offered, topics, {ARM.name: Heard("", [stamp_s] * bool(stamp_s), [NOW_S])})


def by(kind, node="/driver", is_reliable=True, is_latched=False):
    return [Publisher(node, kind, is_reliable, is_latched)]


@pytest.mark.parametrize(
    ("topics", "wanted", "fix"),
    [
        (
            {"/rosout": by("rcl_interfaces/msg/Log")},
            COLOR,
            "ros_domain, now 7, is your drivers' ROS_DOMAIN_ID",
        ),
        ({ARM.name: by(JOINTS)}, COLOR, "set `network: system`"),
        ({"/cam/image_raw": by(IMAGES[0]), "/x/y": by(IMAGES[0])}, COLOR, "perhaps to /cam/image_raw"),
        ({COLOR.name: by(JOINTS)}, COLOR, "not a sensor_msgs/msg/Image; correct cameras.left.color_topic"),
        ({COLOR.name: by(IMAGES[0]) + by(IMAGES[0], "/other")}, COLOR, "/other both publish it; stop one"),
        ({ARM.name: by(JOINTS)}, ARM, "sends nothing; restart that driver"),
    ],
)
def test_topics(topics, wanted, fix):
    assert_fails(check_topics(graph_of(topics, stamp_s=0), [wanted], 7, "loopback"), fix)


def test_qos():
    topics = {COLOR.name: by(IMAGES[0], is_reliable=False)}
    assert_fails(check_qos(graph_of(topics), [COLOR]), "1 of them best-effort", Status.OK)
    topics["/tf_static"] = by("tf2_msgs/msg/TFMessage")
    assert_fails(check_qos(graph_of(topics), [COLOR]), "publish it with tf2's StaticTransformBroadcaster")


@pytest.mark.parametrize(
    ("stamp_s", "fix"),
    [
        (NOW_S + 0.4, "400 ms ahead of this machine's clock; synchronise"),
        (NOW_S - 2, "2000 ms behind this machine's clock; synchronise"),
        (12.5, "simulated time, from /clock; start its driver with use_sim_time:=false"),
    ],
)
def test_clocks(stamp_s, fix):
    graph = graph_of({ARM.name: by(JOINTS), "/clock": by("rosgraph_msgs/msg/Clock")}, stamp_s)
    assert_fails(check_arm_clocks(graph, [ARM], 0.1), fix)


def test_frame_rates():
    realsense, ros = CameraSettings(driver="realsense"), CameraSettings(driver="ros", color_topic="/a")
    sent_hz = Heard(stamps_s=list(np.delete(np.arange(40) / 30, [3, 4, 20]))).rate_hz
    assert_fails([rate_finding("a", realsense, 6.0, 0)], "a USB 3 controller of its own")
    assert_fails(
        [rate_finding("a", ros, 15.0, sent_hz)], "15.0 Hz of 30, with all cameras on; lower", Status.WARNING
    )
    assert rate_finding("a", ros, 29.0, sent_hz).status is Status.OK


class Tree:
    """The TF of a lab whose links begin with `fr3_`, less some and with some moved."""

    def __init__(self, moved=(), cut=(), parents=None):
        poses = KINEMATICS.link_poses(arm_state().positions_rad, 0.08)
        names = [name.replace("panda", "fr3") for name in KINEMATICS.link_names]
        self.poses = dict(zip(names, poses, strict=True)) | {"optical": make_pose([1, 0, 1])}
        self.poses |= {name: self.poses[name] @ make_pose([0, 0, 0.02]) for name in moved}
        self.cut, self.conflicts = cut, lambda: parents or {}

    def frames(self):
        return set(self.poses)

    def lookup(self, target, source):
        return None if source in self.cut else invert(self.poses[target]) @ self.poses[source]


def test_tf():
    def arm(tree):
        return [frames.check_arm_frames(tree, KINEMATICS, arm_state())]

    assert_fails(arm(Tree()), "7 links", Status.OK)
    assert_fails(arm(Tree(cut=["fr3_link3"])), "start robot_state_publisher")
    assert_fails(arm(Tree(moved=["fr3_link5"])), "fr3_link5 is 20 mm and 0.0° from where the robot's file")
    assert_fails(frames.check_parents(Tree(parents={"optical": {"a", "b"}})), "parents a and b")
    finding = frames.check_camera_frames(
        Tree(["optical"]), KINEMATICS, "a", "optical", False, make_pose([1, 0, 1])
    )
    assert_fails([finding], "20 mm and 0.0° from its calibration file", Status.WARNING)


def test_fingertips_in_tf():
    assert frames.check_tcp_frame(Tree(), KINEMATICS).status is Status.OK
    assert_fails([frames.check_tcp_frame(Tree(moved=["fr3_hand_tcp"]), KINEMATICS)], "correct whichever URDF")


@pytest.mark.parametrize(
    ("change", "fix", "status"),
    [
        ({"positions_rad": np.zeros(7)}, "panda_joint4 is at 0.00 rad", Status.FAILED),
        ({"contact_force_n": 30}, "tell the robot what it carries", Status.FAILED),
        ({"mode": Mode.GUIDED}, "release it before play", Status.WARNING),
    ],
)
def test_arm(change, fix, status):
    reading = SimpleNamespace(**vars(arm_state()) | {"mode": Mode.RESTING} | change)
    assert_fails(arm_findings(reading, KINEMATICS, 25), fix, status)


def test_real_time(tmp_path):
    governor, kernel = (
        tmp_path / "devices/system/cpu/cpu3/cpufreq/scaling_governor",
        tmp_path / "kernel/realtime",
    )
    governor.parent.mkdir(parents=True)
    governor.write_text("powersave\n")
    lacking = list(check_real_time(True, False, tmp_path))
    assert_fails(lacking[:1], "boot a PREEMPT_RT kernel")
    assert_fails(lacking[1:2], "/etc/security/limits.conf")
    assert_fails(lacking[2:], "cpupower frequency-set -g performance", Status.WARNING)
    assert {one.status for one in check_real_time(False, False, tmp_path)} == {Status.WARNING}
    kernel.parent.mkdir()
    kernel.write_text("1\n")
    governor.write_text("performance\n")
    assert {one.status for one in check_real_time(True, True, tmp_path)} == {Status.OK}


def test_latch(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOT_PLAY_STATE", str(tmp_path))
    latch = Latch("an arm")
    latch.enable()
    assert_fails([latch_finding(latch, "my rig.yaml")], "may move", Status.OK)
    latch.halt("it was stopped")
    assert_fails([latch_finding(latch, "my rig.yaml")], "enable --rig 'my rig.yaml'", Status.WARNING)


def test_install(tmp_path, monkeypatch):
    (tmp_path / "msg").mkdir()
    (tmp_path / "msg/Newer.msg").touch()
    assert_fails(install.interfaces(tmp_path), "run `./run setup`")
    perception = load_settings().perception
    assert_fails(
        install.backbone(perception.model_copy(update={"backbone": str(tmp_path)})), "correct perception"
    )
    assert_fails(
        install.backbone(perception.model_copy(update={"backbone": "a/b"})), "network", Status.WARNING
    )
    assert_fails([install.driver("pylibfranka", str(tmp_path / "python"))], "pip install '.[franka]'")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    assert_fails(install.disk(tmp_path), "make room")
    monkeypatch.setitem(sys.modules, "rclpy.utilities", None)
    assert_fails(install.ros(), "source your ROS 2")


def test_another_python_is_tried_without_this_ones_path_as_play_starts_it(tmp_path, monkeypatch):
    (tmp_path / "this.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert install.driver("this", sys.executable).status is Status.OK


def test_gazebo(monkeypatch):
    monkeypatch.setenv("ROBOT_PLAY_GAZEBO_PYTHON", "/no/such/python")
    assert_fails(findings_of(Check("gazebo", lambda: [simulator.gazebo(True)])), "ROBOT_PLAY_GAZEBO_PYTHON")


def fail_with(error):
    raise error


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_checks_go_on_after_one_fails_hangs_or_crashes():
    sound = Check("sound", lambda: [ok("fine")], deadline_s=120)
    checks = [
        replace(sound, name="fails", run=partial(fail_with, PlayError("it is off; turn it on"))),
        replace(sound, name="breaks", run=partial(fail_with, KeyError("x"))),
        replace(sound, name="lacks", run=partial(fail_with, CannotCheck("no depth"))),
        Check("hangs", threading.Event().wait, deadline_s=0.1, if_stuck="plug it in again"),
        replace(sound, name="needs it", after=("hangs",)),
        replace(sound, name="crashes", run=lambda: os.kill(os.getpid(), signal.SIGKILL)),
        sound,
    ]
    found = dict(run_checks(checks, close=lambda: None))
    assert [(name, str(one.status)) for name, one in found.items()] == [
        ("fails", "failed"), ("breaks", "failed"), ("lacks", "not checked"), ("hangs", "failed"),
        ("needs it", "not checked"), ("crashes", "failed"), ("sound", "ok"),
    ]  # fmt: skip
    assert found["hangs"].message == "the check hung for 0.1 s; plug it in again"
