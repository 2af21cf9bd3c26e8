"""The simulator node."""

from typing import Any

from play_core.errors import BadInput
from play_core.motion.drive import JointBlock
from play_core.sensing import ArmState, Observation
from play_core.store.telemetry import ArmTelemetry
from play_core.store.topics import ARM_TOPICS
from play_nodes import convert, names
from play_nodes.convert import state_to_msg
from play_nodes.node import PlayNode
from play_rigs.simulation import Simulation


class SimulatorNode(PlayNode):
    """Stands in for the arm's drive and the cameras' drivers, and owns the clock."""

    NAME = "simulator"
    SECTIONS = ("recording",)

    def set_up(self) -> None:
        job, arm = self.job, self.job.arm_model()
        self._joints = len(arm.kinematics.joint_names)
        self._telemetry = ArmTelemetry(self.publishing(ARM_TOPICS), arm)
        self._clock_out = self.advertise(names.CLOCK.type, names.CLOCK.name)
        self._frames_out = self.advertise(names.RIG_FRAMES.type, names.RIG_FRAMES.name)
        self.expect("the camera node", self._frames_out.get_subscription_count)
        rig = self._rig = self.cleanup.enter_context(
            Simulation(job.rig, job.settings.recording, job.arguments.seed, self.session.folder)
        )
        rig.on_state, rig.on_frames = self._on_state, self._on_frames
        self.await_peers()
        self.serve(names.RIG_SNAPSHOT, lambda _: {"observation": convert.observation_to_msg(rig.observe())})
        self.serve(names.RIG_STATE, lambda _: {"state": state_to_msg(rig.state())})
        self.serve(names.RIG_FOLLOW, self._follow)
        self.serve(
            names.RIG_GRIP, lambda ask: {"state": state_to_msg(rig.grip(ask.force_n if ask.grasp else None))}
        )
        self.serve(names.REFEREE, self._referee)

    def _on_state(self, state: ArmState) -> None:
        self._clock_out.publish(names.CLOCK.type(clock=convert.time_to_msg(state.stamp_s)))
        self._telemetry.state(state)

    def _on_frames(self, frames: Observation) -> None:
        self._frames_out.publish(convert.observation_to_msg(frames))

    def _follow(self, request: Any) -> dict[str, Any]:
        positions_rad = convert.rows_of(request.positions_rad, self._joints, "positions_rad")
        velocities_rad_s = convert.rows_of(request.velocities_rad_s, self._joints, "velocities_rad_s")
        if not (0 < request.period_s <= 1 and 0 < len(positions_rad) == len(velocities_rad_s)):
            raise BadInput("a block needs a period of up to 1 s, and a velocity for each position")
        return {
            "state": state_to_msg(
                self._rig.follow(JointBlock(request.period_s, positions_rad, velocities_rad_s))
            )
        }

    def _referee(self, request: Any) -> dict[str, Any]:
        facts = [fact for fact, _ in convert.facts_from_msg(request.facts)]
        return {"facts": convert.facts_to_msg(zip(facts, self._rig.ask_referee(facts), strict=True))}
