"""The camera node."""

from play_core.store.topics import TF, camera_topics
from play_nodes import names
from play_nodes.convert import observation_from_msg
from play_nodes.node import STREAM_QOS, PlayNode


class CameraNode(PlayNode):
    """Publishes the rig's pictures as small compressed streams, and serves full RGB-D snapshots."""

    NAME = "camera"
    SECTIONS = ("recording",)

    def set_up(self) -> None:
        has_depth = self.job.settings.recording.depth == "stream"
        streams = [topic for camera in self.job.cameras for topic in camera_topics(camera).stream(has_depth)]
        telemetry = self.job.play_telemetry(self.publishing([TF, *streams]))
        self.create_subscription(
            names.RIG_FRAMES.type,
            names.RIG_FRAMES.name,
            lambda frames: telemetry.frames(observation_from_msg(frames)),
            STREAM_QOS,
        )
        snapshot = self.connect(names.RIG_SNAPSHOT)
        self.await_peers()
        self.serve(names.SNAPSHOT, lambda _: {"observation": snapshot().observation})
