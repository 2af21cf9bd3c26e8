"""What the simulator node and the driver node both offer."""

from typing import Any, Protocol

from play_core.motion.drive import Drive
from play_core.sensing import Cameras, Observation
from play_core.store.telemetry import ArmTelemetry
from play_core.store.topics import ARM_TOPICS
from play_nodes import convert, names
from play_nodes.convert import state_to_msg
from play_nodes.node import PlayNode


class Rig(Drive, Cameras, Protocol):
    pass


class RigNode(PlayNode):
    SECTIONS = ("recording",)

    def set_up(self) -> None:
        arm = self.job.arm_model()
        self._joints = len(arm.kinematics.joint_names)
        self.telemetry = ArmTelemetry(self.publishing(ARM_TOPICS), arm)
        self._frames_out = self.advertise(names.RIG_FRAMES.type, names.RIG_FRAMES.name)
        self.expect("the camera node", self._frames_out.get_subscription_count)

    def publish_frames(self, frames: Observation) -> None:
        self._frames_out.publish(convert.observation_to_msg(frames))

    def offer(self, rig: Rig) -> None:
        def follow(request: Any) -> dict[str, Any]:
            return {"state": state_to_msg(rig.follow(convert.block_from_msg(request, self._joints)))}

        def grip(request: Any) -> dict[str, Any]:
            return {"state": state_to_msg(rig.grip(request.force_n if request.grasp else None))}

        self.serve(names.RIG_SNAPSHOT, lambda _: {"observation": convert.observation_to_msg(rig.observe())})
        self.serve(names.RIG_STATE, lambda _: {"state": state_to_msg(rig.state())})
        self.serve(names.RIG_FOLLOW, follow)
        self.serve(names.RIG_GRIP, grip)
