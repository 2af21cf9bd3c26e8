"""The coordinator node."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from play_core.errors import PlayError
from play_core.play.repertoire import Repertoire
from play_core.play.robot import Robot
from play_core.policy import Policy
from play_core.store.topics import PLAY_TOPICS, TF, camera_topics
from play_learn.skills.library import Library
from play_nodes import clients, names
from play_nodes.display import Display
from play_nodes.errand_server import serve_errands
from play_nodes.names import Name
from play_nodes.node import PlayNode
from play_nodes.playing import play_job
from play_nodes.skills import Request
from play_nodes.terminal import meter, say

_HEARTBEAT_S = 0.05


class CoordinatorNode(PlayNode):
    """Runs the play loop on the other nodes, and ends when the session is done."""

    NAME = "coordinator"
    SECTIONS = ("play",)

    def set_up(self) -> None:
        if self.job.real_rig:
            heartbeat = self.advertise(names.HEARTBEAT.type, names.HEARTBEAT.name)
            self.expect("the executor", heartbeat.get_subscription_count)
            self.create_timer(_HEARTBEAT_S, lambda: heartbeat.publish(names.HEARTBEAT.type()), self.any_time)
        try:
            self._tasks = self.job.tasks(self.session)
        except PlayError as error:
            self.job.alerts(self.session).send("halt", f"play has ended: {error}", is_shown=True)
            raise
        snapshots = [topic for camera in self.job.cameras for topic in camera_topics(camera).snapshot]
        recorded = self.job.play_telemetry(self.publishing([TF, *PLAY_TOPICS, *snapshots]))
        arm, self._display = clients.ArmClient(self), Display(self, self._tasks, recorded)
        policy: Policy = clients.PolicyClient(self)
        if self.job.arguments.has_policy:
            policy = Repertoire(policy, clients.LearnedPolicyClient(self))
        self._robot = Robot(
            clients.CamerasClient(self),
            arm,
            policy,
            clients.PlannerClient(self),
            clients.JudgeClient(self),
            clients.TidierClient(self),
            clients.RecorderClient(self),
            self._display,
            lambda: arm.lead_s,
            clients.StockClient(self),
            clients.PerceptionClient(self),
        )
        with meter() as shown:
            shown.status("waiting for the nodes, which study the demos first")
            self.await_peers()
        self._requests: SimpleQueue[Request] = SimpleQueue()
        if self.job.skills and self.job.skills.mode == "serve":
            serve_errands(self, Library.open(self.job.skills.library, may_be_new=True), self._requests)
            say(f"Waiting for goals on {names.DO_TASK.name}.")
        pause_file = self.session.pause_file
        self._offer(names.PAUSE, pause_file.touch, "play pauses after this attempt")
        self._offer(names.RESUME, lambda: pause_file.unlink(missing_ok=True), "play goes on")
        self._offer(names.STOP, self._stop, "the arm brakes, and play ends")

    def _stop(self) -> None:
        """The file tells the launcher, should another node crash before this one has ended."""
        self.stopping.request()
        say(f"Stopping, as {names.STOP.name} asks.")
        with suppress(OSError):
            self.session.stop_file.touch()

    def _offer(self, service: Name, act: Callable[[], None], message: str) -> None:
        def respond(*_: Any) -> Any:
            try:
                act()
            except OSError as error:
                return service.type.Response(success=False, message=f"{error.filename}: {error.strerror}")
            return service.type.Response(success=True, message=message)

        self.create_service(service.type, service.name, respond, callback_group=self.any_time)

    def run(self, executor: Any) -> None:
        """The loop keeps the main thread, which is the one that hears signals."""
        ended = threading.Event()

        def spin() -> None:
            while not ended.is_set():
                executor.spin_once(timeout_sec=0.1)

        spinner = threading.Thread(target=spin)
        spinner.start()
        try:
            play_job(
                self.job,
                self.session,
                self._tasks,
                self._robot,
                self.stopping,
                self._display.status,
                self._requests,
            )
        finally:
            ended.set()
            spinner.join()
