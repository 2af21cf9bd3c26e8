"""The coordinator node."""

import threading
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile

from play_core.demos.task import read_tasks
from play_core.play.robot import Robot
from play_core.store.topics import PLAY_TOPICS, TF, camera_topics
from play_nodes import clients, names
from play_nodes.node import PlayNode
from play_nodes.playing import play_job
from play_nodes.terminal import meter

_HEARTBEAT_S = 0.05


class CoordinatorNode(PlayNode):
    """Runs the play loop on the other nodes, and ends when the session is done."""

    NAME = "coordinator"
    SECTIONS = ("play",)

    def set_up(self) -> None:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._status = self.advertise(names.STATUS.type, names.STATUS.name, latched)
        if self.job.real_rig:
            heartbeat = self.advertise(names.HEARTBEAT.type, names.HEARTBEAT.name)
            self.expect("the executor", heartbeat.get_subscription_count)
            self.create_timer(_HEARTBEAT_S, lambda: heartbeat.publish(names.HEARTBEAT.type()), self.any_time)
        self._tasks = read_tasks(self.job.tasks_folder)
        snapshots = [topic for camera in self.job.cameras for topic in camera_topics(camera).snapshot]
        arm = clients.ArmClient(self)
        self._robot = Robot(
            clients.CamerasClient(self),
            arm,
            clients.PolicyClient(self),
            clients.PlannerClient(self),
            clients.JudgeClient(self),
            clients.RecorderClient(self),
            self.job.play_telemetry(self.publishing([TF, *PLAY_TOPICS, *snapshots])),
            lambda: arm.lead_s,
        )
        with meter() as shown:
            shown.status("waiting for the nodes, which study the demos first")
            self.await_peers()

    def run(self, executor: Any) -> None:
        """The loop keeps the main thread, which is the one that hears signals."""
        ended = threading.Event()

        def spin() -> None:
            while not ended.is_set():
                executor.spin_once(timeout_sec=0.1)

        def publish_status(text: str) -> None:
            self._status.publish(names.STATUS.type(data=text))

        spinner = threading.Thread(target=spin)
        spinner.start()
        try:
            play_job(self.job, self.session, self._tasks, self._robot, self.stopping, publish_status)
        finally:
            ended.set()
            spinner.join()
