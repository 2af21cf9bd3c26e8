"""The warper node."""

from typing import Any

from play_core.demos.task import read_tasks
from play_core.warping.policy import WarpPolicy
from play_nodes import convert, names
from play_nodes.clients import PerceptionClient
from play_nodes.node import PlayNode
from robot_play.msg import Rejection


class WarperNode(PlayNode):
    """Bends demos to fit a scene."""

    NAME = "warper"
    THREADS = 2
    SECTIONS = ("perception",)

    def set_up(self) -> None:
        tasks, recipe = read_tasks(self.job.tasks_folder), self.job.settings.perception.recipe
        self._policy = WarpPolicy(tasks, PerceptionClient(self), recipe)
        self.await_peers()
        self.serve(names.WARP, self._warp)

    def _warp(self, request: Any) -> dict[str, Any]:
        scene, start = convert.observation_from_msg(request.scene), convert.pose_from_msg(request.start)
        proposal = self._policy.propose(request.task, request.demos, scene, start)
        return {
            "options": [convert.option_to_msg(option) for option in proposal.options],
            "rejections": [
                Rejection(demo=demo, reason=reason) for demo, reason in proposal.rejections.items()
            ],
            "done": proposal.done,
        }
