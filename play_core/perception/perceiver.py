"""The perception service itself: holds the backbone, and remembers what it has worked out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from play_core.demos.demo import Demo
from play_core.demos.task import Tasks, find_demo
from play_core.errors import AnchorNotFound
from play_core.facts import Fact, Truth
from play_core.geometry.poses import Array, make_pose, position_of
from play_core.perception import confidence
from play_core.perception.anchors import NOT_TRIED, Anchor, DemoMatch, Thing, confidence_of
from play_core.perception.backbone import Backbone
from play_core.perception.colour_demo import ColourDemo
from play_core.perception.fact_reader import read_facts, sight_things
from play_core.perception.keypoints import KeypointLocator
from play_core.perception.looks import Look
from play_core.perception.notebook import Notebook
from play_core.perception.region_locator import RegionLocator
from play_core.perception.relations import AtRegion, Grasp, OnSurface, Study
from play_core.perception.scene import Scene
from play_core.perception.settings import PerceptionSettings
from play_core.perception.spreading import Spread
from play_core.perception.vocabulary import Vocabulary, learn_vocabulary
from play_core.perception.without_depth import anchors_in_colour
from play_core.sensing import Observation

# The planner, the warper and the judge ask about the same two scenes: before and after.
_SCENES_KEPT = 2
# Fitting is slow, so only the most promising demos get it: until one is this sure, this many fit, or twice
# as many have been tried.
_SURE, _SHORTLIST = 0.95, 3
_LIKENESS_A_METRE = 0.3
# What stands by in any of this many demos is known not to be wanted.
_WITNESSES = 10


class Perceiver:
    """Implements `Perception` for a set of tasks. Not for use from several threads at once."""

    def __init__(self, tasks: Tasks, settings: PerceptionSettings) -> None:
        self._tasks = tasks
        self._settings = settings
        self._backbone = Backbone(settings.backbone, settings.device)
        self._is_paper = settings.recipe == "paper"
        self._keypoint_backbone = (
            Backbone(settings.paper_backbone, settings.device) if self._is_paper else self._backbone
        )
        self._keypoints = KeypointLocator(
            self._keypoint_backbone,
            refined=not self._is_paper,
            ignored_cameras=settings.moving_cameras,
        )
        self._notebook = Notebook(self._look_at, settings)
        self._colour_demos: dict[Demo, ColourDemo | str | None] = {}
        self._scenes: dict[str, Scene | None] = {}
        self._facts: dict[Scene, Mapping[Fact, Truth]] = {}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Learnt from the demos on first use, which takes about a second for each view that is not cached."""
        return learn_vocabulary(self._tasks, self._look_at, self._notebook, self._settings)

    def study(self) -> list[str]:
        """Load the models and learn the vocabulary now. Returns a warning for each name left unlearnt."""
        self._backbone.load()
        self._keypoint_backbone.load()
        return [
            f"no demo shows what {name} is, so tasks that need it cannot start; check that one moves it, "
            "or puts something on it, in view of a depth camera"
            for name in self.vocabulary.unlearnt
        ]

    def locate(
        self, task: str, demos: Sequence[str], scene: Observation, covered: Array | None = None
    ) -> list[DemoMatch]:
        found = [find_demo(self._tasks, task, name) for name in demos]
        if self._is_paper:
            return [self._match(demo, None, scene, {}) for demo in found]
        studies = {demo: self._notebook.study(demo) for demo in found}
        spreads = {} if covered is None else self._spreads(task, covered, scene)
        if seen := self.scene(scene):
            found.sort(key=lambda demo: -_promise(studies[demo], seen))
        matches = self._shortlist(found[: 2 * _SHORTLIST], studies, scene, spreads)
        # Form can lift a container's kinship above 1, so that value would not refuse them all by itself.
        allows_stand_ins = self._settings.least_kinship < 1
        if seen and allows_stand_ins and not any(match.anchors for match in matches.values()):
            able = [demo for demo in found[:_SHORTLIST] if studies[demo]]
            matches |= self._shortlist(able, studies, scene, spreads, list(self._tasks[task].demos.values()))
        passed_over = f"{NOT_TRIED}, being less like the scene than {', '.join(matches)}"
        return [matches.get(name) or DemoMatch(name, rejection=passed_over) for name in demos]

    def read_facts(self, scene: Observation) -> Mapping[Fact, Truth]:
        seen = self.scene(scene)
        if seen is None:
            return dict.fromkeys(self.vocabulary.facts)
        if seen not in self._facts:
            self._facts = {seen: read_facts(self.vocabulary, seen, self._settings)}
        return self._facts[seen]

    def find_things(self, scene: Observation) -> Mapping[str, Thing]:
        if (seen := self.scene(scene)) is None:
            return {}
        layout, found = seen.layout, sight_things(self.vocabulary, seen, self._settings.least_likeness)
        return {
            name: Thing(one.region.cloud, layout.cloud.points_m[layout.load_of(one.region)])
            for name, one in found.items()
        }

    def _spreads(self, task: str, covered: Array, scene: Observation) -> dict[int, Spread]:
        """By contact. Only a person's demos say where a load may go."""
        shown_m = defaultdict(list)
        for demo in list(self._tasks[task].demos.values())[:_WITNESSES]:
            for number, relation in enumerate(
                study.relations if (study := self._notebook.study(demo)) else ()
            ):
                if isinstance(relation, OnSurface):
                    shown_m[number].append(relation.placement.centre_m)
        seed = int(scene.digest[:8], 16)
        return {number: Spread(np.array(spots_m), covered, seed) for number, spots_m in shown_m.items()}

    def _shortlist(
        self,
        demos: list[Demo],
        studies: Mapping[Demo, Study | None],
        scene: Observation,
        spreads: Mapping[int, Spread],
        witnesses: Sequence[Demo] = (),
    ) -> dict[str, DemoMatch]:
        """With `witnesses`, things that none of those demos shows may stand in."""
        matches: dict[str, DemoMatch] = {}
        for demo in demos:
            matches[demo.name] = self._match(demo, studies[demo], scene, spreads, witnesses)
            chances = [confidence_of(match.anchors) for match in matches.values() if match.anchors]
            if len(chances) == _SHORTLIST or max(chances, default=0.0) >= _SURE:
                break
        return matches

    def _match(
        self,
        demo: Demo,
        study: Study | None,
        scene: Observation,
        spreads: Mapping[int, Spread],
        witnesses: Sequence[Demo] = (),
    ) -> DemoMatch:
        def bystanders() -> list[Look]:
            shown = dict.fromkeys([demo, *witnesses[:_WITNESSES]])
            return [look for one in shown for look in self._notebook.bystanders(one)]

        try:
            if study is None:
                return DemoMatch(demo.name, self._anchors_without_regions(demo, scene))
            if seen := self.scene(scene):
                anchors = RegionLocator(
                    demo, study, bystanders, seen, self._settings, bool(witnesses), spreads
                ).anchors()
            else:
                anchors = anchors_in_colour(demo, study, scene, self._backbone)
            return DemoMatch(demo.name, anchors, visits=study.visits)
        except AnchorNotFound as error:
            return DemoMatch(demo.name, rejection=str(error))

    def _anchors_without_regions(self, demo: Demo, scene: Observation) -> tuple[Anchor, ...]:
        if not demo.waypoints:
            raise AnchorNotFound("it has no grasp, and depth shows nothing that its hand works on")
        if not self._is_paper and (known := self._colour_demo(demo)):
            return tuple(
                Anchor(one.scene_from_demo[None], one.confidence, follows=one.follows)
                for one in known.locate(scene)
            )
        waypoints_m = position_of(demo.waypoint_poses)
        shifts_m = self._keypoints.locate(demo.first(), waypoints_m, scene) - waypoints_m
        return tuple(Anchor(make_pose(shift_m)[None], confidence.UNCHECKED) for shift_m in shifts_m)

    def _colour_demo(self, demo: Demo) -> ColourDemo | None:
        """None for a demo with depth. Raises AnchorNotFound."""
        if demo not in self._colour_demos:
            first, moving = demo.first(), self._settings.moving_cameras
            try:
                known = (
                    None
                    if first.has_depth
                    else ColourDemo(self._backbone, first, demo.waypoint_poses, moving)
                )
                self._colour_demos[demo] = known
            except AnchorNotFound as error:
                self._colour_demos[demo] = str(error)
        if isinstance(kept := self._colour_demos[demo], str):
            raise AnchorNotFound(kept)
        return kept

    def scene(self, observation: Observation) -> Scene | None:
        """None without depth."""
        digest = observation.digest
        scene = self._scenes.pop(digest) if digest in self._scenes else self._look_at(observation)
        self._scenes = dict([*self._scenes.items(), (digest, scene)][-_SCENES_KEPT:])
        return scene

    def _look_at(self, observation: Observation) -> Scene | None:
        return Scene(observation, self._backbone, self._settings.reach_m) if observation.has_depth else None


def _promise(study: Study | None, scene: Scene) -> float:
    """How well a demo is likely to fit, by its objects' looks and by how far they have moved."""
    scores = []
    for relation in study.relations if study else ():
        if isinstance(relation, Grasp | AtRegion):
            best = scene.search(relation.exemplars)
            moved_m = np.linalg.norm(best.region.circle[0] - best.exemplar.region.circle[0]) if best else 0.0
            scores.append(best.likeness - _LIKENESS_A_METRE * moved_m if best else 0.0)
    return float(np.mean(scores)) if scores else -1.0
