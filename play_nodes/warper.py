"""The warper node."""

from typing import Any

from play_core.warping.policy import WarpPolicy
from play_nodes import convert, names
from play_nodes.clients import PerceptionClient
from play_nodes.convert_plans import covered_from_msg, proposal_to_msg, taken_from_msg
from play_nodes.node import PlayNode


class WarperNode(PlayNode):
    """Bends demos to fit a scene, and corrects them by what the cameras see on the way."""

    NAME = "warper"
    SECTIONS = ("perception",)

    def set_up(self) -> None:
        tasks, recipe = self.job.tasks(self.session), self.job.settings.perception.recipe
        self._policy = WarpPolicy(tasks, PerceptionClient(self), recipe)
        self.await_peers()
        self.serve(names.WARP, self._warp)
        self.serve(names.PROCEED, self._proceed)

    def _warp(self, request: Any) -> dict[str, Any]:
        scene, start = convert.observation_from_msg(request.scene), convert.pose_from_msg(request.start)
        proposal = self._policy.propose(request.task, request.demos, scene, start, covered_from_msg(request))
        return {"proposal": proposal_to_msg(proposal)}

    def _proceed(self, request: Any) -> dict[str, Any]:
        scene, state = convert.observation_from_msg(request.scene), convert.state_from_msg(request.state)
        return {"proposal": proposal_to_msg(self._policy.proceed(taken_from_msg(request), scene, state))}
