"""The policy node."""

import threading
from typing import Any

from play_core.sensing import ArmState
from play_learn.policy.stored import StoredPolicies
from play_nodes import convert, names
from play_nodes.clients import PerceptionClient
from play_nodes.convert_plans import proposal_to_msg, taken_from_msg
from play_nodes.node import PlayNode

_FRAME_WAIT_S = 1.0


class PolicyNode(PlayNode):
    """Runs a trained policy. It watches the rig's frames, and offers chunks to replace the running one."""

    NAME = "policy"
    THREADS = 2
    SECTIONS = ("perception",)

    def set_up(self) -> None:
        tasks, moving = self.job.tasks(self.session), self.job.settings.perception.moving_cameras
        self._policies = StoredPolicies(
            self.session.policies, tasks, PerceptionClient(self), moving, self.job.rig.safety.empty_width_m
        )
        self._heard, self._heard_s = threading.Condition(), 0.0
        frames = self.create_subscription(
            names.RIG_FRAMES.type, names.RIG_FRAMES.name, self._see, 1, callback_group=self.any_time
        )
        self.expect("the rig's frames", lambda: bool(self.count_publishers(frames.topic_name)))
        self.await_peers()
        self.serve(names.POLICY_PROPOSE, self._propose)
        self.serve(names.POLICY_STEER, self._steer)
        self.serve(names.POLICY_PROCEED, self._proceed)

    def _see(self, message: Any) -> None:
        self._policies.see(frames := convert.observation_from_msg(message))
        with self._heard:
            self._heard_s = frames.stamp_s
            self._heard.notify_all()

    def _propose(self, request: Any) -> dict[str, Any]:
        scene, start = convert.observation_from_msg(request.scene), convert.pose_from_msg(request.start)
        return {
            "proposal": proposal_to_msg(self._policies.propose(request.task, request.demos, scene, start))
        }

    def _steer(self, request: Any) -> dict[str, Any]:
        self._await_frames(state := convert.state_from_msg(request.state))
        return {"proposal": proposal_to_msg(self._policies.steer(taken_from_msg(request), state))}

    def _proceed(self, request: Any) -> dict[str, Any]:
        scene, state = convert.observation_from_msg(request.scene), convert.state_from_msg(request.state)
        return {"proposal": proposal_to_msg(self._policies.proceed(taken_from_msg(request), scene, state))}

    def _await_frames(self, state: ArmState) -> None:
        """A simulator outruns its own messages. A real arm cannot be kept waiting."""
        due_s = state.stamp_s - 1 / self.job.settings.recording.frame_rate_hz - 0.005
        with self._heard:
            self._heard.wait_for(lambda: self._heard_s >= due_s, 0 if self.job.real_rig else _FRAME_WAIT_S)
