"""Opens a real arm and its cameras as one rig."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from play_core.checks.cameras import check_before_motion
from play_core.errors import BadInput, PlayError
from play_core.geometry.poses import Array
from play_core.motion.drive import JointBlock
from play_core.sensing import ArmState, Observation
from play_nodes.graph import reserve_domain
from play_rigs.hardware.drive import HardwareDrive
from play_rigs.hardware.latch import Latch
from play_rigs.hardware.link import ArmLink
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import FrankaRigFile, RealRigFile
from play_rigs.robot import Robot, load_robot
from play_rigs.streams import Streams

if TYPE_CHECKING:
    from play_rigs.hardware.camera_set import CameraSet


@dataclass(eq=False)
class RealRig:
    """Implements `Drive` and `Cameras`. `node` is in the domain of the lab's ROS drivers, if there is one.

    While `doubts_calibration`, a view is given only if the cameras' poses agree with what they see.
    """

    robot: Robot
    kinematics: UrdfKinematics
    latch: Latch
    link: ArmLink
    drive: HardwareDrive
    cameras: "CameraSet"
    node: Any
    hand_cameras: frozenset[str]
    doubts_calibration: bool

    def state(self) -> ArmState:
        return self.drive.state()

    def follow(self, block: JointBlock) -> ArmState:
        return self.drive.follow(block)

    def grip(self, force_n: float | None) -> ArmState:
        return self.drive.grip(force_n)

    def grip_by_hand(self, force_n: float | None) -> None:
        """For a person's own key press, which needs no enable."""
        self.link.grip(force_n)

    def tcp_at(self, stamp_s: float) -> Array:
        return self.drive.tcp_at(stamp_s)

    def observe(self) -> Observation:
        observation = self.cameras.observe()
        if self.doubts_calibration:
            check_before_motion(observation, self.kinematics, self.state(), self.hand_cameras)
            self.doubts_calibration = False
        return observation

    @contextmanager
    def streaming(
        self, streams: Streams, on_state: Callable[[ArmState], None], on_frames: Callable[[Observation], None]
    ) -> Iterator[None]:
        """Call each listener from a thread of its own."""
        ended = threading.Event()

        def repeat(rate_hz: float, read: Callable[[], Any], listener: Callable[[Any], None]) -> None:
            due_s, stamp_s = time.monotonic(), 0.0
            while not ended.wait(due_s - time.monotonic()):
                due_s = max(due_s + 1 / rate_hz, time.monotonic())
                # A lost device is reported to whoever next needs it.
                with suppress(PlayError):
                    if (news := read()) is not None and news.stamp_s > stamp_s:
                        stamp_s = news.stamp_s
                        listener(news)

        threads = [
            threading.Thread(target=repeat, args=arguments, daemon=True)
            for arguments in (
                (streams.state_rate_hz, self.state, on_state),
                (
                    streams.frame_rate_hz,
                    lambda: self.cameras.frames(streams.width, streams.height, streams.has_depth),
                    on_frames,
                ),
            )
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            ended.set()
            for thread in threads:
                thread.join()


def uses_ros(rig: RealRigFile) -> bool:
    return rig.kind == "ros2_control" or any(camera.needs_ros for camera in rig.cameras.values())


def open_arm(rig: RealRigFile, robot: Robot, node: Any) -> ArmLink:
    """Moves nothing. `node` is an outside node, which a Franka does not need."""
    watchdog_s = rig.supervision.watchdog_s
    if isinstance(rig, FrankaRigFile):
        from play_rigs.franka.link import FrankaLink

        return FrankaLink(rig.arm, robot, watchdog_s)
    from play_nodes.outside.ros_arm import RosArmLink

    return RosArmLink(node, rig.arm, robot, UrdfKinematics(robot), rig.safety, watchdog_s)


@contextmanager
def open_real_rig(
    rig: RealRigFile, user: str, *, placed: bool = True, needs_ros: bool = False
) -> Iterator[RealRig]:
    """Sole use of the rig, for `user`: a few words that name the session or command, as the latch shows them.

    Unless `placed`, the cameras need no calibration, and their poses are the identity.
    """
    from play_nodes.outside.cameras import open_cameras

    robot, latch, node = load_robot(rig.robot), Latch(rig.arm_name, user), None
    kinematics = UrdfKinematics(robot)
    with ExitStack() as stack:
        stack.enter_context(latch.sole_use())
        if needs_ros or uses_ros(rig):
            from play_nodes.outside.ros import outside_node

            try:
                stack.enter_context(reserve_domain(rig.ros_domain))
            except ValueError as error:
                raise BadInput(str(error)) from None
            node = stack.enter_context(outside_node(rig.ros_domain, rig.network))
        link = stack.enter_context(closing(open_arm(rig, robot, node)))
        drive = stack.enter_context(
            closing(HardwareDrive(link, latch, kinematics, rig.safety, rig.supervision))
        )
        if node is not None:
            from play_nodes.outside.switches import offer_switches

            offer_switches(node, latch, drive)
        cameras = stack.enter_context(open_cameras(rig, node, kinematics, drive.tcp_at, placed=placed))
        # The arm brakes before a camera gets its time to close.
        stack.callback(_brake, link)
        doubts = placed and rig.supervision.check_calibration
        on_hand = frozenset(name for name, camera in rig.cameras.items() if camera.mount == "tcp")
        yield RealRig(robot, kinematics, latch, link, drive, cameras, node, on_hand, doubts)


def _brake(link: ArmLink) -> None:
    with suppress(PlayError):
        link.brake()
