"""The correspondence node."""

from typing import Any

from play_core.demos.task import read_tasks
from play_core.perception.perceiver import Perceiver
from play_nodes import convert, names
from play_nodes.convert_plans import match_to_msg
from play_nodes.node import PlayNode


class CorrespondenceNode(PlayNode):
    """The one holder of the backbone: finds demos' waypoints in a scene, and reads facts from it."""

    NAME = "correspondence"
    SECTIONS = ("perception",)

    def set_up(self) -> None:
        self._perceiver = Perceiver(read_tasks(self.job.tasks_folder), self.job.settings.perception)
        for warning in self._perceiver.study():
            self.get_logger().warning(warning)
        self.serve(names.LOCATE, self._locate)
        self.serve(names.READ_FACTS, self._read_facts)

    def _locate(self, request: Any) -> dict[str, Any]:
        matches = self._perceiver.locate(
            request.task, request.demos, convert.observation_from_msg(request.scene)
        )
        return {"matches": [match_to_msg(match) for match in matches]}

    def _read_facts(self, request: Any) -> dict[str, Any]:
        truths = self._perceiver.read_facts(convert.observation_from_msg(request.scene))
        return {"facts": convert.facts_to_msg(truths.items())}
