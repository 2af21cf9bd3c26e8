"""The judge node."""

from typing import Any

from play_core.demos.task import read_tasks
from play_core.play.judge import FactJudge
from play_nodes import names
from play_nodes.clients import PerceptionClient
from play_nodes.convert import observation_from_msg
from play_nodes.node import PlayNode


class JudgeNode(PlayNode):
    """Says, from the views before and after, whether an attempt succeeded."""

    NAME = "judge"

    def set_up(self) -> None:
        self._judge = FactJudge(read_tasks(self.job.tasks_folder), PerceptionClient(self))
        self.await_peers()
        self.serve(names.JUDGE, self._give_verdict)

    def _give_verdict(self, request: Any) -> dict[str, Any]:
        verdict = self._judge.judge(request.task, *map(observation_from_msg, (request.before, request.after)))
        return {"result": verdict.result.value, "reason": verdict.reason}
