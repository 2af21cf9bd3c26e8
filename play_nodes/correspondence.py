"""The correspondence node."""

from typing import Any

from play_core.perception.perceiver import Perceiver
from play_core.recovery.tidier import DepthTidier
from play_core.stock.stocktaker import Stocktaker
from play_nodes import convert, names
from play_nodes.convert_plans import covered_from_msg, match_to_msg, proposal_to_msg, things_to_msg
from play_nodes.convert_stock import inventory_to_fields
from play_nodes.node import PlayNode


class CorrespondenceNode(PlayNode):
    """The one holder of the backbone: finds demos' waypoints, facts and what is out of place in a scene."""

    NAME = "correspondence"
    SECTIONS = ("perception",)

    def set_up(self) -> None:
        tasks, settings = self.job.tasks(self.session), self.job.settings.perception
        self._perceiver = Perceiver(tasks, settings)
        self._tidier = DepthTidier(tasks, self._perceiver, settings)
        self._stock = Stocktaker(self._perceiver, self.job.settings)
        for warning in self._perceiver.study():
            self.get_logger().warning(warning)
        self.serve(names.LOCATE, self._locate)
        self.serve(names.READ_FACTS, self._read_facts)
        self.serve(names.FIND_THINGS, self._find_things)
        self.serve(names.TIDY, self._tidy)
        self.serve(names.TAKE_STOCK, self._take_stock)
        self.serve(names.GROUND, self._ground)

    def _locate(self, request: Any) -> dict[str, Any]:
        matches = self._perceiver.locate(
            request.task,
            request.demos,
            convert.observation_from_msg(request.scene),
            covered_from_msg(request),
        )
        return {"matches": [match_to_msg(match) for match in matches]}

    def _find_things(self, request: Any) -> dict[str, Any]:
        return {
            "things": things_to_msg(self._perceiver.find_things(convert.observation_from_msg(request.scene)))
        }

    def _take_stock(self, request: Any) -> dict[str, Any]:
        return inventory_to_fields(self._stock.take(convert.observation_from_msg(request.scene)))

    def _ground(self, request: Any) -> dict[str, Any]:
        return {"name": self._stock.ground(request.phrase, convert.observation_from_msg(request.scene))}

    def _tidy(self, request: Any) -> dict[str, Any]:
        scene, start = convert.observation_from_msg(request.scene), convert.pose_from_msg(request.start)
        return {"proposal": proposal_to_msg(self._tidier.tidy(scene, start, request.stuck))}

    def _read_facts(self, request: Any) -> dict[str, Any]:
        truths = self._perceiver.read_facts(convert.observation_from_msg(request.scene))
        return {"facts": convert.facts_to_msg(truths.items())}
