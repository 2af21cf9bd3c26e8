"""The logger node."""

import time
from typing import Any

from rclpy.qos import QoSProfile

from play_core.demos.task import read_tasks
from play_core.play.attempt import Attempt
from play_core.play.robot import Brief
from play_core.store import topics
from play_core.store.cdr import stamp_ns_of
from play_core.store.topics import Topic
from play_nodes import convert, names
from play_nodes.calls import Polled
from play_nodes.clients import RefereeClient
from play_nodes.node import WIND_DOWN_S, PlayNode

_QUEUE = QoSProfile(depth=2000)
_COLLECT_S = 0.1


class LoggerNode(PlayNode):
    """Writes every recorded topic into the open attempt's bag, and commits its row."""

    NAME = "logger"
    SECTIONS = ("recording",)

    def set_up(self) -> None:
        job, polled = self.job, Polled()
        self._inputs = {
            topic: self.create_subscription(
                names.class_of(topic),
                topic.name,
                lambda data: None,
                _QUEUE,
                callback_group=polled,
                raw=True,
            )
            for topic in topics.recorded_topics(job.cameras, job.settings.recording.depth == "stream")
        }
        self._latest_s: dict[Topic, float] = {}
        referee = RefereeClient(self).ask if job.refereed else None
        recorder = job.recorder(self.session, read_tasks(job.tasks_folder), referee)
        self._recorder = self.cleanup.enter_context(recorder)
        self.cleanup.callback(self._collect)
        self.await_peers()
        self.create_timer(_COLLECT_S, self._collect)
        self.serve(names.BEGIN_ATTEMPT, self._begin)
        self.serve(names.NOTE_MOTION, lambda request: recorder.note_motion(request.demo))
        self.serve(names.FINISH_ATTEMPT, self._finish)
        self.serve(names.NOTE_EVENT, self._note)

    def _collect(self) -> None:
        for topic, subscription in self._inputs.items():
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, True):
                    self._latest_s[topic] = stamp_ns_of(topic.type, taken[0]) / 1e9
                    self._recorder.write(topic, taken[0])

    def _begin(self, request: Any) -> None:
        self._collect()
        self._latest_s.clear()
        gives = tuple(fact for fact, _ in convert.facts_from_msg(request.gives))
        brief = Brief(request.instruction, gives, request.program) if gives else None
        self._recorder.begin(request.attempt_id, request.number, request.task, brief)

    def _note(self, request: Any) -> None:
        self._collect()
        self._recorder.note(request.kind, request.detail)

    def _finish(self, request: Any) -> None:
        attempt, deadline_s = convert.attempt_from_msg(request.attempt), time.monotonic() + WIND_DOWN_S / 2
        self._collect()
        while (late := self._late_topics(attempt)) and time.monotonic() < deadline_s:
            time.sleep(0.01)
            self._collect()
        if late:
            self.get_logger().warning(
                f"attempt {attempt.number}: its bag may lack the end of {', '.join(late)}"
            )
        self._recorder.finish(attempt)

    def _late_topics(self, attempt: Attempt) -> list[str]:
        """Those whose last messages of the attempt are still on their way, for a call can overtake them."""
        recording = self.job.settings.recording
        periods_s = {
            topics.camera_topics(camera).image: 1 / recording.frame_rate_hz for camera in self.job.cameras
        }
        periods_s[topics.JOINT_STATES] = 1 / recording.state_rate_hz
        late = [
            topic.name
            for topic, period_s in periods_s.items()
            if self._latest_s.get(topic, attempt.start_stamp_s) < attempt.end_stamp_s - 1.05 * period_s
        ]
        return late if topics.VERDICT in self._latest_s else [*late, topics.VERDICT.name]
