"""The simulator node."""

from typing import Any

from play_core.errors import BadInput
from play_core.sensing import ArmState
from play_nodes import convert, names
from play_nodes.rig_node import RigNode
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.simulation import Simulation


class SimulatorNode(RigNode):
    """Stands in for the arm's drive and the cameras' drivers, and owns the clock."""

    NAME = "simulator"

    def set_up(self) -> None:
        job = self.job
        if not isinstance(job.rig, SimulatedRigFile):
            raise BadInput(f"{self.session.file}: rig: is a real one; start the driver node instead")
        super().set_up()
        self._clock_out = self.advertise(names.CLOCK.type, names.CLOCK.name)
        rig = self._rig = self.cleanup.enter_context(
            Simulation(job.rig, job.settings.recording, job.arguments.seed, self.session.folder)
        )
        rig.on_state, rig.on_frames = self._on_state, self.publish_frames
        self.await_peers()
        self.offer(rig)
        self.serve(names.REFEREE, self._referee)

    def _on_state(self, state: ArmState) -> None:
        self._clock_out.publish(names.CLOCK.type(clock=convert.time_to_msg(state.stamp_s)))
        self.telemetry.state(state)

    def _referee(self, request: Any) -> dict[str, Any]:
        facts = [fact for fact, _ in convert.facts_from_msg(request.facts)]
        return {"facts": convert.facts_to_msg(zip(facts, self._rig.ask_referee(facts), strict=True))}
