"""The planner node."""

from typing import Any

from play_core.demos.task import read_tasks
from play_nodes import names
from play_nodes.clients import PerceptionClient
from play_nodes.convert import observation_from_msg
from play_nodes.node import PlayNode


class PlannerNode(PlayNode):
    """Finds the tasks that lead from a scene to a target task."""

    NAME = "planner"

    def set_up(self) -> None:
        self._planner = self.job.planner(
            self.session, read_tasks(self.job.tasks_folder), PerceptionClient(self), self.stopping
        )
        self.await_peers()
        self.serve(names.PLAN, self._plan)

    def _plan(self, request: Any) -> dict[str, Any]:
        plan = self._planner.plan(request.target, observation_from_msg(request.scene), request.without)
        return {"steps": list(plan.steps), "reason": plan.reason}
