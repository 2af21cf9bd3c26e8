"""The driver node."""

from play_core.errors import BadInput
from play_nodes.job import user_of
from play_nodes.outside.rig import open_real_rig
from play_nodes.outside.switches import offer_switches
from play_nodes.rig_node import RigNode
from play_rigs.streams import Streams


class DriverNode(RigNode):
    """Takes the simulator's place on a real rig: it holds the arm and the cameras."""

    NAME = "driver"
    THREADS = 2

    def set_up(self) -> None:
        if not (rig_file := self.job.real_rig):
            raise BadInput(f"{self.session.file}: rig: is a simulator; start the simulator node instead")
        super().set_up()
        rig = self.cleanup.enter_context(open_real_rig(rig_file, user_of(self.session), needs_ros=True))
        offer_switches(self, rig.latch, rig.drive)
        # A camera that is dead or wrongly placed is reported now, and not after the enable.
        rig.observe()
        self.await_peers()
        streams = Streams.of(self.job.settings.recording)
        self.cleanup.enter_context(rig.streaming(streams, self.telemetry.state, self.publish_frames))
        self.offer(rig)
