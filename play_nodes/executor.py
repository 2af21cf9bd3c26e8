"""The executor node."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse

from play_core.errors import MotionCancelled, MotionRefused, MotionStopped, PlayError
from play_core.motion.arm import GatedArm
from play_core.play.clock import TimedDrive
from play_core.store.telemetry import ArmTelemetry
from play_core.store.topics import COMMAND_TOPICS
from play_nodes import convert, names
from play_nodes.clients import DriveClient
from play_nodes.node import PlayNode

_RESULTS_KEPT_S = 30
_POLL_S = 0.05


class ExecutorNode(PlayNode):
    """Holds the safety gate, and is the only node that commands the arm. It brakes when asked to stop."""

    NAME = "executor"
    THREADS = 4

    def set_up(self) -> None:
        model = self.job.arm_model()
        telemetry = ArmTelemetry(self.publishing(COMMAND_TOPICS), model)
        self._drive = TimedDrive(DriveClient(self))
        arm = self._arm = GatedArm(self._drive, model.kinematics, self.job.rig.safety, telemetry.command)
        self._goals: list[Any] = []
        self._answered = threading.Event()
        self._heard_s = -math.inf
        self.create_subscription(
            names.HEARTBEAT.type, names.HEARTBEAT.name, self._hear, 1, callback_group=self.any_time
        )
        self.await_peers()
        self.serve(names.CHECK, lambda request: arm.check(convert.chunk_from_msg(request.chunk)))
        self.serve(names.REPLACE, lambda request: arm.replace(convert.chunk_from_msg(request.chunk)))
        self.serve(names.CARRY_ON, lambda _: self._answered.set())
        self.serve(names.ARM_STATE, lambda _: {"state": convert.state_to_msg(arm.state())})
        self.serve(
            names.SET_SCENE, lambda request: arm.set_scene(convert.observation_from_msg(request.scene))
        )
        server = ActionServer(
            self,
            names.MOVE.type,
            names.MOVE.name,
            self._move,
            callback_group=self.any_time,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=_RESULTS_KEPT_S,
        )
        self.cleanup.callback(server.destroy)

    def is_needed(self) -> bool:
        """Braking takes calls to the drive, whether or not anyone awaits the result."""
        return bool(self._goals) or super().is_needed()

    def _hear(self, _: Any) -> None:
        self._heard_s = time.monotonic()

    def _await_answer(self, cancelled: Callable[[], bool]) -> None:
        """The simulator's clock stands still meanwhile."""
        deadline_s = time.monotonic() + self.deadlines.call_s
        while not (cancelled() or self._answered.wait(_POLL_S)):
            if time.monotonic() > deadline_s:
                raise MotionStopped(f"nothing came on {names.CARRY_ON.name} in {self.deadlines.call_s:g} s")

    def _move(self, goal: Any) -> Any:
        real_rig = self.job.real_rig

        def cancelled() -> bool:
            if real_rig and time.monotonic() - self._heard_s > real_rig.supervision.watchdog_s:
                raise MotionStopped(f"the coordinator has gone silent on {names.HEARTBEAT.name}")
            return bool(goal.is_cancel_requested or self.stopping())

        def on_progress(share: float) -> None:
            self._answered.clear()
            goal.publish_feedback(names.MOVE.type.Feedback(progress=float(share)))
            if goal.request.is_steered and not real_rig:
                self._await_answer(cancelled)

        result, lead_before_s = names.MOVE.type.Result(), self._drive.lead_s
        self._goals.append(goal)
        try:
            if self.stopping():
                raise MotionRefused("the executor is stopping")
            if self.job.dry_run:
                raise MotionRefused("this is a dry run")
            if goal.request.park:
                self._arm.park(cancelled)
            else:
                self._arm.execute(convert.chunk_from_msg(goal.request.chunk), cancelled, on_progress)
            goal.succeed()
        except PlayError as error:
            result.outcome = convert.outcome_of(error)
            (
                goal.canceled
                if goal.is_cancel_requested and isinstance(error, MotionCancelled)
                else goal.abort
            )()
        finally:
            self._goals.remove(goal)
        result.clock_lead_s = 0.0 if real_rig else self._drive.lead_s - lead_before_s
        return result
