"""Tether's policy, in closed loop: find a demo's contacts, warp it, and look again on the way."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from play_core.demos.contacts import contacts_of
from play_core.demos.demo import Demo
from play_core.demos.task import Tasks, find_demo
from play_core.errors import AnchorNotFound, BadInput
from play_core.geometry.poses import Array
from play_core.perception.anchors import DemoMatch, Perception
from play_core.perception.settings import Recipe
from play_core.policy import Proposal
from play_core.sensing import ArmState, Observation
from play_core.warping.choices import EASY_TWIST_RAD, choices, twist_rad
from play_core.warping.clearing import cleared
from play_core.warping.course import Course
from play_core.warping.warped import Warped

_CHOICES_PER_DEMO = 8
# A demo that is surer by this much is preferred to one that has to move a metre less.
_CONFIDENCE_A_METRE = 0.2


class WarpPolicy:
    """Implements `Policy`. It remembers its last proposal, and so serves one arm."""

    def __init__(self, tasks: Tasks, perception: Perception, recipe: Recipe) -> None:
        self._tasks = tasks
        self._perception = perception
        self._paper = recipe == "paper"
        self._courses: list[Course] = []

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        warped, rejections = self.warp_demos(task, demos, scene, start, covered)
        self._courses = [Course.begun(plan) for plan in warped]
        return Proposal([course.option() for course in self._courses], rejections)

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        if taken is None or not 0 <= taken < len(self._courses) or self._courses[taken].ahead is None:
            raise BadInput(f"taken: the last proposal has no option {taken} that pauses")
        try:
            self._courses, change = self._courses[taken].after_look(scene, state)
        except AnchorNotFound as error:
            self._courses = []
            return Proposal(setback=str(error))
        return Proposal([course.option() for course in self._courses], change=change)

    def warp_demos(
        self,
        task: str,
        demos: Sequence[str],
        scene: Observation,
        start: Array | None = None,
        covered: Array | None = None,
    ) -> tuple[list[Warped], Mapping[str, str]]:
        """Every way to warp each demo that fits, the best demo's first; and why the others have none.

        Without `start`, each plan begins at its demo's first pose.
        """
        by_demo, rejections = [], {}
        for match in self._perception.locate(task, demos, scene, covered):
            if not match.anchors:
                rejections[match.demo] = match.rejection
            elif not all(np.isfinite(anchor.scene_from_demo).all() for anchor in match.anchors):
                rejections[match.demo] = "a waypoint's position is not a finite number"
            else:
                by_demo.append(self._ways(find_demo(self._tasks, task, match.demo), match, start))
        by_demo.sort(key=lambda ways: self._cost_m(ways[0]))
        return [way for ways in by_demo for way in ways], rejections

    def _cost_m(self, plan: Warped) -> float:
        return plan.displacement_m - (0.0 if self._paper else plan.confidence / _CONFIDENCE_A_METRE)

    def _ways(self, demo: Demo, match: DemoMatch, start: Array | None) -> list[Warped]:
        contacts = contacts_of(demo.waypoints, match.visits)
        start = demo.trajectory.base_from_tcp[0] if start is None else start
        shown = demo.contact_poses(contacts)
        ways = []
        for choice in choices(
            contacts, shown, match.anchors, start, _CHOICES_PER_DEMO, may_flip=not self._paper
        ):
            ways.append(way := cleared(Warped(demo, contacts, match.anchors, choice, start, self._paper)))
            # A wrist's range is seldom the same both ways, so a far twist may be reached the long way round.
            twist = max(twist_rad(choice.targets, start), key=abs)
            if abs(twist) > EASY_TWIST_RAD and not self._paper:
                ways.append(replace(way, wind_rad=-np.copysign(np.pi / 2, twist)))
        return ways
