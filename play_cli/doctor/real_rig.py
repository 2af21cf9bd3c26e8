"""The checks of a real rig."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property

import numpy as np

from play_cli.doctor import frames, franka, install
from play_cli.doctor.cameras import calibration_findings, rate_finding
from play_cli.doctor.devices import Devices, Placed
from play_cli.doctor.findings import CannotCheck, Check, Finding, failed, not_checked, ok, warning
from play_cli.doctor.graph import Heard, check_arm_clocks, check_qos, check_topics, clock_finding
from play_cli.doctor.real_time import check_real_time, may_schedule_real_time
from play_core.errors import PlayError
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState
from play_rigs.hardware.camera_feed import MAX_AHEAD_S
from play_rigs.hardware.latch import NEVER_ENABLED, Latch
from play_rigs.hardware.link import Mode, Reading
from play_rigs.rig_file import FrankaRigFile, RealRigFile, RosRigFile
from play_rigs.robot import Robot


def real_rig_checks(
    rig: RealRigFile, path: str, robot: Robot, kinematics: Kinematics, opened: ExitStack
) -> list[Check]:
    """In an order in which each device is opened by the check that reports on it."""
    devices = Devices(rig, robot, kinematics, opened)
    own, deadline_s = _Checks(devices, kinematics, path), 60 + 2 * devices.patience_s
    restart = "restart the device and its driver"
    checks = [Check("drivers", own.drivers)]
    if isinstance(rig, FrankaRigFile):
        is_required = rig.arm.require_real_time
        checks.append(Check("real time", lambda: check_real_time(is_required, may_schedule_real_time())))
    graph, arm, cameras = ("ros", "topics"), ("ros", "topics", "arm"), ("ros", "topics", "frame rate")
    checks += [
        Check("topics", own.topics, deadline_s, ("ros",), "restart your ROS drivers"),
        Check("qos", lambda: check_qos(devices.graph, devices.wanted), after=graph),
        Check("arm", own.arm, 90 + deadline_s, graph, restart),
        Check("firmware", own.firmware, after=arm),
        Check("frame rate", own.frame_rates, deadline_s, graph, restart),
        Check("clocks", own.clocks, after=cameras),
        Check("calibration", own.calibration, (2 + len(rig.cameras)) * deadline_s, (*arm, *cameras), restart),
        Check("tf", own.tf, deadline_s, (*arm, *cameras, "calibration")),
        Check("fingertips", own.fingertips, deadline_s, arm),
        Check("enable", lambda: [latch_finding(Latch(rig.arm_name), path)]),
    ]
    return checks


def latch_finding(latch: Latch, rig_path: str) -> Finding:
    """An arm that may not move is safe, so that is no failure."""
    enable = f"`robot-play enable --rig {shlex.quote(rig_path)}`"
    if (reason := latch.reason()) is None:
        return ok("the arm is enabled, and may move; `robot-play stop` halts it")
    if reason == NEVER_ENABLED:
        return ok(f"the arm may not move until you run {enable}")
    return warning(f"the arm is halted: {reason}; when all is clear, run {enable}")


def arm_findings(reading: Reading, kinematics: Kinematics, force_limit_n: float) -> Iterator[Finding]:
    lower_rad, upper_rad = kinematics.limits.lower_rad, kinematics.limits.upper_rad
    outside = np.flatnonzero((reading.positions_rad < lower_rad) | (reading.positions_rad > upper_rad))
    if len(outside):
        joint = int(outside[0])
        yield failed(
            f"{kinematics.joint_names[joint]} is at {reading.positions_rad[joint]:.2f} rad, outside "
            f"{lower_rad[joint]:g} to {upper_rad[joint]:g}; guide it back, or correct the rig's `robot`"
        )
    elif reading.contact_force_n > force_limit_n:
        yield failed(
            f"it feels {reading.contact_force_n:.0f} N at rest, over safety.max_contact_force_n; "
            "free the hand, or tell the robot what it carries, or zero its force sensor"
        )
    elif reading.mode is Mode.GUIDED:
        yield warning("it is being guided, or its stop button is pressed; release it before play")
    elif reading.mode is Mode.REFLEX:
        yield warning("it has had a reflex; see that it is free, and play will recover it")
    else:
        opening_mm = reading.gripper_width_m * 1000
        yield ok(f"it answers, {opening_mm:.0f} mm open and feeling {reading.contact_force_n:.1f} N")


class _Checks:
    def __init__(self, devices: Devices, kinematics: Kinematics, path: str) -> None:
        self._devices, self._rig, self._kinematics, self._path = devices, devices.rig, kinematics, path

    def drivers(self) -> Iterator[Finding]:
        needed = {"pylibfranka": self._rig.arm.python} if isinstance(self._rig, FrankaRigFile) else {}
        if any(camera.driver == "realsense" for camera in self._rig.cameras.values()):
            needed["pyrealsense2"] = None
        yield from (install.driver(module, python) for module, python in needed.items())
        if not needed:
            yield ok("this rig needs none but your own ROS drivers")

    def topics(self) -> Iterator[Finding]:
        return check_topics(
            self._devices.graph, self._devices.wanted, self._rig.ros_domain, self._rig.network
        )

    def arm(self) -> Iterator[Finding]:
        if isinstance(error := self._devices.connection, PlayError):
            yield not_checked("see firmware") if franka.is_about_versions(error) else failed(str(error))
            return
        yield from arm_findings(
            self._devices.link.read(), self._kinematics, self._rig.safety.max_contact_force_n
        )
        if isinstance(self._rig, RosRigFile) and not self._rig.arm.senses_force:
            yield warning(
                "contact will never stop it; name a force sensor's topic in arm.wrench_topic", "force"
            )

    def firmware(self) -> Iterator[Finding]:
        if not isinstance(self._rig, FrankaRigFile):
            raise CannotCheck("your ROS driver does that when it connects")
        if isinstance(error := self._devices.connection, PlayError) and franka.is_about_versions(error):
            raise error
        yield franka.versions(franka.facts_of(self._devices.link))

    def frame_rates(self) -> Iterator[Finding]:
        healths, joint_fault = self._devices.streaming
        if not healths:
            raise PlayError(joint_fault)
        for name, settings in self._rig.cameras.items():
            if name not in healths:
                yield not_checked("its topics are not all there", name)
            elif fault := healths[name].fault:
                yield failed(fault.removeprefix(f"camera {name}: "), name)
            else:
                yield rate_finding(name, settings, healths[name].rate_hz, self._info(name).rate_hz)
        if joint_fault:
            yield failed(joint_fault, "together")

    def clocks(self) -> Iterator[Finding]:
        devices = self._devices
        if isinstance(self._rig, RosRigFile):
            yield from check_arm_clocks(devices.graph, devices.wanted, self._rig.arm.max_clock_offset_s)
        if not devices.streaming[0]:
            raise CannotCheck("the cameras do not open")
        has_clock = devices.node is not None and "/clock" in devices.graph.offered
        for name, health in devices.streaming[0].items():
            settings = self._rig.cameras[name]
            if settings.stamps == "arrival":
                yield ok("its frames are stamped on arrival", name)
            elif health.clock_offset_s is None:
                yield not_checked("it has sent no frame", name)
            else:
                yield clock_finding(
                    name, health.clock_offset_s, settings.max_latency_s, MAX_AHEAD_S, has_clock
                )

    @cached_property
    def _placed(self) -> Placed:
        self._devices.state()
        if not (working := [name for name, health in self._devices.streaming[0].items() if not health.fault]):
            raise CannotCheck("no camera works")
        return self._devices.placed(working)

    def calibration(self) -> Iterator[Finding]:
        placed = self._placed
        for name in self._rig.cameras:
            if fault := placed.faults.get(name):
                yield failed(
                    fault.removeprefix(f"camera {name}: ").replace("RIG_FILE", shlex.quote(self._path)), name
                )
            elif name not in placed.observation.views:
                yield not_checked("it gives no view", name)
        on_hand = [name for name, camera in self._rig.cameras.items() if camera.mount == "tcp"]
        yield from calibration_findings(placed.observation, self._kinematics, placed.state, on_hand)
        if placed.observation.views and not placed.observation.has_depth and not placed.faults:
            yield failed("no camera gives depth, which the gate needs; set a depth_topic, or `depth: true`")

    @cached_property
    def _tree(self) -> tuple[frames.Tree, ArmState | None]:
        try:
            return self._devices.at_rest(self._devices.transforms)
        except CannotCheck:
            return self._devices.transforms(), None

    def tf(self) -> Iterator[Finding]:
        tree, state = self._tree
        yield from frames.check_parents(tree)
        if state is None:
            raise CannotCheck("the arm cannot be read, or is moving")
        yield frames.check_arm_frames(tree, self._kinematics, state)
        for name, pose in self._placed.mount_from_camera.items():
            settings = self._rig.cameras[name]
            if settings.pose_from == "tf":
                yield ok("TF gives its pose", name)
            elif optical := settings.optical_frame or self._info(name).frame:
                yield frames.check_camera_frames(
                    tree, self._kinematics, name, optical, settings.mount == "tcp", pose
                )

    def fingertips(self) -> Iterator[Finding]:
        if isinstance(self._rig, FrankaRigFile):
            yield franka.end_effector(franka.facts_of(self._devices.link))
        else:
            yield frames.check_tcp_frame(self._tree[0], self._kinematics)

    def _info(self, camera: str) -> Heard:
        """What was heard of a camera's camera_info."""
        if self._rig.cameras[camera].driver != "ros":
            return Heard()
        (topic,) = (one.name for one in self._devices.wanted if one.setting == f"cameras.{camera}.info_topic")
        return self._devices.graph.heard.get(topic, Heard())
