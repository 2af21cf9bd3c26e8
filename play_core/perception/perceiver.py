"""The perception service itself: holds the backbone, and remembers what it has worked out."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from play_core.demos.demo import Demo
from play_core.demos.task import Tasks, find_demo
from play_core.errors import AnchorNotFound
from play_core.facts import Fact, Truth
from play_core.geometry.poses import make_pose, position_of
from play_core.perception.anchors import Anchor, DemoMatch
from play_core.perception.backbone import Backbone
from play_core.perception.fact_reader import read_facts
from play_core.perception.keypoints import KeypointLocator
from play_core.perception.region_locator import anchors_in_colour, anchors_in_depth
from play_core.perception.relations import Relation, relate
from play_core.perception.scene import Scene
from play_core.perception.settings import PerceptionSettings
from play_core.perception.vocabulary import Vocabulary, learn_vocabulary
from play_core.sensing import Observation

# The planner, the warper and the judge ask about the same two scenes: before and after.
_SCENES_KEPT = 2


class Perceiver:
    """Implements `Perception` for a set of tasks. Not for use from several threads at once."""

    def __init__(self, tasks: Tasks, settings: PerceptionSettings) -> None:
        self._tasks = tasks
        self._settings = settings
        self._backbone = Backbone(settings.backbone, settings.device)
        paper = settings.recipe == "paper"
        self._keypoints = KeypointLocator(
            Backbone(settings.paper_backbone, settings.device) if paper else self._backbone,
            refined=not paper,
            ignored_cameras=settings.moving_cameras,
        )
        self._scenes: dict[str, Scene | None] = {}
        self._relations: dict[Demo, list[Relation] | None] = {}
        self._facts: dict[Scene, Mapping[Fact, Truth]] = {}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Learnt from the demos on first use, which takes about a second for each view."""
        return learn_vocabulary(self._tasks, self._look_at, self._relate, self._settings)

    def study(self) -> list[str]:
        """Load the backbone and learn the vocabulary now. Returns a warning for each name left unlearnt."""
        return [
            f"no demo shows what {name} is, so tasks that need it cannot start; check that one moves it, "
            "or puts something on it, in view of a depth camera"
            for name in self.vocabulary.unlearnt
        ]

    def locate(self, task: str, demos: Sequence[str], scene: Observation) -> list[DemoMatch]:
        matches = []
        for name in demos:
            try:
                matches.append(DemoMatch(name, self._anchors(find_demo(self._tasks, task, name), scene)))
            except AnchorNotFound as error:
                matches.append(DemoMatch(name, rejection=str(error)))
        return matches

    def read_facts(self, scene: Observation) -> Mapping[Fact, Truth]:
        seen = self._scene(scene)
        if seen is None:
            return dict.fromkeys(self.vocabulary.facts)
        if seen not in self._facts:
            self._facts = {seen: read_facts(self.vocabulary, seen, self._settings)}
        return self._facts[seen]

    def _anchors(self, demo: Demo, scene: Observation) -> tuple[Anchor, ...]:
        relations = None if self._settings.recipe == "paper" else self._relate(demo)
        if relations is None:
            waypoints_m = position_of(demo.waypoint_poses)
            shifts_m = self._keypoints.locate(demo.first(), waypoints_m, scene) - waypoints_m
            return tuple(Anchor(make_pose(shift_m)[None]) for shift_m in shifts_m)
        if seen := self._scene(scene):
            return anchors_in_depth(demo, relations, seen, self._settings)
        return anchors_in_colour(demo, relations, scene, self._backbone)

    def _relate(self, demo: Demo, first: Scene | None = None) -> list[Relation] | None:
        """None where the demo has no depth, or grasps something too flat for depth to show."""
        if demo not in self._relations:
            first = first or self._look_at(demo.first())
            try:
                self._relations[demo] = relate(demo, first, self._settings.hand_radius_m) if first else None
            except AnchorNotFound:
                self._relations[demo] = None
        return self._relations[demo]

    def _scene(self, observation: Observation) -> Scene | None:
        digest = observation.digest
        scene = self._scenes.pop(digest) if digest in self._scenes else self._look_at(observation)
        self._scenes = dict([*self._scenes.items(), (digest, scene)][-_SCENES_KEPT:])
        return scene

    def _look_at(self, observation: Observation) -> Scene | None:
        return Scene(observation, self._backbone, self._settings.reach_m) if observation.has_depth else None
