"""An arm behind ros2_control: a `FollowJointTrajectory` and a `GripperCommand` client."""

import threading
import time
from contextlib import suppress

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from play_core.errors import MotionRefused, PlayError
from play_core.geometry.poses import Array
from play_core.motion.kinematics import Kinematics
from play_core.motion.rates import RateLimits
from play_core.motion.settings import SafetySettings
from play_nodes.calls import SteadyActionClient
from play_nodes.outside.joints import JointFeed, Sample
from play_nodes.outside.ros import bare_node
from play_nodes.outside.ros_arm_goals import trajectory_goal
from play_nodes.outside.ros_arm_gripper import RosGripper
from play_nodes.outside.ros_arm_motion import Controller, Motion
from play_nodes.terminal import say
from play_rigs.hardware.link import Mode, Reading
from play_rigs.hardware.ros_arm_settings import RosArmSettings
from play_rigs.robot import Robot

_POLL_S = 0.01
_DISCOVERY_S = 1.0
_MIN_LEAD_IN_S = 0.02
# An allowance for building a goal, which is slow in Python.
_BUILDING_S_A_ROW = 1e-4


class RosArmLink:
    """Implements `ArmLink`. Raises PlayError if the arm's topics and actions do not appear in time.

    It has nodes and a thread of its own beside `node`, so that no camera's callback can hold up a stop.
    """

    def __init__(
        self,
        node: Node,
        settings: RosArmSettings,
        robot: Robot,
        kinematics: Kinematics,
        safety: SafetySettings,
        watchdog_s: float,
    ) -> None:
        self._settings, self._watchdog_s = settings, watchdog_s
        self._lock = threading.RLock()
        self._motion: Motion | None = None
        self._is_reflex = self._is_closed = False
        self._frozen_rad: Array | None = None
        self._fed_s = self._stamp_s = 0.0
        self._nodes = [bare_node(f"{node.get_name()}_{job}", node.context) for job in ("arm", "joints")]
        spun, polled = self._nodes
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(spun)
        self._watcher = threading.Thread(target=self._watch, name="ros_arm", daemon=True)
        try:
            self._feed = JointFeed(polled, settings, robot)
            self._gripper = RosGripper(spun, settings, self._feed, safety.grasp_force_n)
            self._controller = Controller(
                SteadyActionClient(spun, FollowJointTrajectory, settings.trajectory_action),
                self._feed.joint_names,
                settings,
                RateLimits(kinematics, safety, safety.braking_share),
                safety.max_joint_offset_rad,
            )
            self._recovery = settings.recovery_service and spun.create_client(
                Trigger, settings.recovery_service
            )
            self._lead_in_rad_s2 = np.multiply(robot.limits.acceleration_rad_s2, safety.acceleration_share)
            self._connect()
            self._watcher.start()
        except BaseException:
            self.close()
            raise
        if not settings.senses_force:
            say("Warning: arm.wrench_topic is none, so contact will not stop the arm.")

    def read(self) -> Reading:
        with self._lock:
            sample, motion = self._sample(), self._motion
            target_rad, mode = sample.positions_rad, Mode.REFLEX if self._is_reflex else Mode.RESTING
            if motion and not motion.is_over:
                mode = Mode.MOVING
            if motion and not motion.is_cancelled:
                # An arm that rests far from its last target has been taken there by someone else.
                offset_rad = np.abs(motion.target_rad - sample.positions_rad).max()
                if mode is Mode.MOVING or offset_rad <= self._controller.max_lag_rad:
                    target_rad = motion.target_rad
            self._stamp_s = max(self._stamp_s, sample.stamp_s + sample.offset_s)
            return Reading(
                self._stamp_s,
                sample.positions_rad,
                sample.velocities_rad_s,
                sample.torques_nm,
                sample.gripper_width_m,
                sample.contact_force_n,
                target_rad,
                mode,
                motion.row if motion else 0.0,
                motion.ending if motion else "",
                bool(motion and motion.is_overruled),
            )

    def start(self, path_rad: Array, force_limit_n: float) -> None:
        path_rad = self._checked(path_rad)
        # The controller gets from the measured position to the first row by one cubic, of this length.
        offsets_rad = np.abs(path_rad[0] - self.read().positions_rad)
        lead_in_s = max(_MIN_LEAD_IN_S, float(np.sqrt(6 * offsets_rad / self._lead_in_rad_s2).max()))
        request = trajectory_goal(self._controller.joint_names, path_rad, -1, 0.0, lead_in_s)
        with self._lock:
            sample = self._sample()
            self._check_start(path_rad[0], sample, force_limit_n)
            motion = self._motion = Motion(self._controller, path_rad, request, sample, force_limit_n)
            self.keep_going()
        # The caller cannot feed the watchdog while it waits here.
        while not (motion.goal.answered.wait(_POLL_S) or motion.is_over):
            self.keep_going()
        self.keep_going()
        self.read()
        if not motion.goal.accepted:
            raise MotionRefused(motion.ending)

    def switch(self, path_rad: Array) -> bool:
        path_rad = self._checked(path_rad)
        with self._lock:
            self._sample()
            if not (motion := self._motion):
                return False
            old_rad = motion.path_rad
            build = motion.prepare_change(path_rad, _BUILDING_S_A_ROW * (len(path_rad) - motion.row))
        if build is None:
            return False
        request = build()
        # Sent early, it would have the controller cut across to its first point.
        time.sleep(max(0.0, motion.spare_s(request)))
        with self._lock:
            self._sample()
            goal = motion.send_change(request, path_rad) if motion.path_rad is old_rad else None
        while goal and not (goal.answered.wait(_POLL_S) or motion.is_over):
            self.keep_going()
        self.read()
        return motion.path_rad is path_rad

    def keep_going(self) -> None:
        self._fed_s = time.monotonic()

    def brake(self) -> None:
        with self._lock:
            if self._motion and not self._motion.is_over:
                with suppress(PlayError):
                    self._sample()
                self._motion.brake("the arm was told to stop")

    def grip(self, force_n: float | None) -> None:
        self.read()
        self._gripper.grip(force_n)

    def recover(self) -> None:
        """A trajectory controller that aborted takes the next goal as it is. Its hardware may need more."""
        if not self._is_reflex:
            return
        if self._recovery:
            self._call_recovery()
            self._connect()
        with self._lock:
            self._is_reflex = False

    def close(self) -> None:
        if self._is_closed:
            return
        if self._watcher.is_alive():
            self.brake()
            deadline_s = time.monotonic() + 2 * self._settings.answer_timeout_s
            while self._motion and not self._motion.is_over and time.monotonic() < deadline_s:
                time.sleep(_POLL_S)
        with self._lock:
            if self._motion:
                self._motion.cancel("the arm's link was closed")
            self._is_closed = True
        if self._watcher.is_alive():
            self._watcher.join()
        self._executor.shutdown()
        for node in self._nodes:
            for client in list(node.waitables):
                if isinstance(client, SteadyActionClient):
                    client.destroy()
            node.destroy_node()

    def _sample(self) -> Sample:
        """The latest sample, once the motion has been shown it. Call it under the lock."""
        if self._is_closed:
            raise PlayError("the arm's link is closed")
        motion, sample, fault = self._motion, None, None
        try:
            sample = self._feed.latest()
        except PlayError as error:
            fault = str(error)
        if motion and not motion.is_over:
            if fault:
                motion.cancel(fault)
            motion.watch(sample)
            if time.monotonic() - self._fed_s > self._watchdog_s:
                motion.brake(f"nothing told the arm to keep going for {self._watchdog_s:g} s")
            self._is_reflex = motion.is_reflex
            if motion.is_frozen and sample:
                self._frozen_rad, motion.is_frozen = sample.positions_rad, False
        if motion and motion.loss:
            raise PlayError(motion.loss)
        if sample is None:
            raise PlayError(f"{motion.ending}; {fault}" if motion and self._is_reflex else fault)
        if self._frozen_rad is not None and np.array_equal(sample.positions_rad, self._frozen_rad):
            raise PlayError(
                "the arm's joint states are frozen: they did not change as it was told to move; "
                "check its driver, and that arm.joint_state_topics come straight from that"
            )
        return sample

    def _watch(self) -> None:
        due_s = 0.0
        while not self._is_closed:
            self._executor.spin_once(timeout_sec=max(0.0, due_s - time.monotonic()))
            if time.monotonic() < due_s:
                continue
            due_s = time.monotonic() + _POLL_S
            with self._lock, suppress(PlayError):
                self._sample()

    def _checked(self, path_rad: Array) -> Array:
        path_rad = np.array(path_rad, dtype=float)
        if not (path_rad.size and path_rad.shape[1:] == (len(self._controller.joint_names),)):
            raise MotionRefused(f"the path's shape, {path_rad.shape}, does not fit the arm")
        if not np.isfinite(path_rad).all():
            raise MotionRefused("the path has a joint target that is not finite")
        return path_rad

    def _check_start(self, first_rad: Array, sample: Sample, force_limit_n: float) -> None:
        controller, offsets_rad = self._controller, np.abs(first_rad - sample.positions_rad)
        if not controller.client.server_is_ready():
            raise PlayError(f"{controller.name} has vanished; start it again")
        if self._motion and not self._motion.is_over:
            raise MotionRefused("the arm is moving already")
        if self._is_reflex:
            raise MotionRefused(f"{controller.name} aborted the last motion, and has not been recovered")
        if offsets_rad.max() > controller.max_lag_rad:
            name = controller.joint_names[offsets_rad.argmax()]
            raise MotionRefused(f"the path starts {offsets_rad.max():.3f} rad from where {name} is")
        if not sample.contact_force_n <= force_limit_n:
            raise MotionRefused(
                f"the contact force is {sample.contact_force_n:.1f} N, over {force_limit_n:g}"
            )

    def _connect(self) -> None:
        settings = self._settings
        deadline_s = time.monotonic() + settings.connect_timeout_s
        while True:
            try:
                self._feed.latest()
                for field, client in (
                    ("trajectory", self._controller.client),
                    ("gripper", self._gripper.client),
                ):
                    if not client.server_is_ready():
                        raise PlayError(
                            f"nothing serves the action {getattr(settings, f'{field}_action')}; "
                            f"start its controller, or correct arm.{field}_action"
                        )
            except PlayError:
                if time.monotonic() > deadline_s:
                    raise
                time.sleep(_POLL_S)
            else:
                return

    def _call_recovery(self) -> None:
        assert self._recovery
        name, done = f"the recovery service {self._settings.recovery_service}", threading.Event()
        if not self._recovery.wait_for_service(_DISCOVERY_S):
            raise PlayError(f"{name} is not there; start it, or correct arm.recovery_service")
        future = self._recovery.call_async(Trigger.Request())
        future.add_done_callback(lambda _: done.set())
        if not done.wait(self._settings.connect_timeout_s):
            raise PlayError(f"{name} did not answer within arm.connect_timeout_s")
        if not future.result().success:
            raise PlayError(f"{name} failed: {future.result().message}")
