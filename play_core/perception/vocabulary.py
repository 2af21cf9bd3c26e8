"""Gives the names in the tasks' facts their meaning, from what the demos show.

The thing in a fact that a task gives is what its demos pick up. A place is what that thing rests on:
in the first view for a fact that the task needs, and in the final view for one that it gives.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from play_core.demos.contacts import Kind, contacts_of
from play_core.demos.demo import Demo
from play_core.demos.task import Task, Tasks
from play_core.facts import Fact
from play_core.geometry.poses import Array, invert, position_of, transform
from play_core.perception.exemplar import Exemplar
from play_core.perception.layout import Region
from play_core.perception.notebook import Notebook
from play_core.perception.relations import Grasp, Study
from play_core.perception.scene import Scene
from play_core.perception.settings import PerceptionSettings
from play_core.perception.surfaces import Surface
from play_core.sensing import Observation


@dataclass
class Vocabulary:
    """What each name was seen to be: an object, by its `exemplars`, or a surface.

    `spots_m` holds where the hand picked each thing up or let it go, for each fact.
    """

    facts: list[Fact]
    exemplars: dict[str, list[Exemplar]] = field(default_factory=lambda: defaultdict(list))
    surfaces: dict[str, list[Surface]] = field(default_factory=lambda: defaultdict(list))
    spots_m: dict[Fact, list[Array]] = field(default_factory=lambda: defaultdict(list))

    @property
    def unlearnt(self) -> list[str]:
        names = dict.fromkeys(name for fact in self.facts for name in fact)
        return [name for name in names if not (self.exemplars.get(name) or self.surfaces.get(name))]


def learn_vocabulary(
    tasks: Tasks,
    look_at: Callable[[Observation], Scene | None],
    notebook: Notebook,
    settings: PerceptionSettings,
) -> Vocabulary:
    """`look_at` gives None for views without depth."""
    vocabulary = Vocabulary(
        list(dict.fromkeys(fact for task in tasks.values() for fact in (*task.needs, *task.gives)))
    )
    for task in tasks.values():
        studied = 0
        for demo in task.demos.values():
            for grasp, fact in _moves(task, demo):
                positions_m = position_of(demo.waypoint_poses)
                vocabulary.spots_m[fact].append(positions_m[grasp + 1])
                for need in task.needs:
                    if need.thing == fact.thing:
                        vocabulary.spots_m[need].append(positions_m[grasp])
            first = notebook.first(demo) if studied < settings.grounding_demos else None
            if first and (found := notebook.study(demo)):
                _learn_from(vocabulary, task, demo, found, first, look_at(demo.final()), settings)
                studied += 1
    return vocabulary


def _moves(task: Task, demo: Demo) -> list[tuple[int, Fact]]:
    """The facts that a task brings about, in order, with the grasp waypoints of its last moves."""
    changes = [fact for fact in task.gives if fact not in task.needs] or list(task.gives)
    grasps = range(0, len(demo.waypoints) - 1, 2)
    return list(zip(reversed(grasps), reversed(changes), strict=False))


def _learn_from(
    vocabulary: Vocabulary,
    task: Task,
    demo: Demo,
    study: Study,
    first: Scene,
    final: Scene | None,
    settings: PerceptionSettings,
) -> None:
    contacts = contacts_of(demo.waypoints, study.visits)
    relations = [
        one for one, contact in zip(study.relations, contacts, strict=True) if contact.kind is not Kind.VISIT
    ]
    for grasp, fact in _moves(task, demo):
        relation = relations[grasp]
        if not isinstance(relation, Grasp):
            continue
        vocabulary.exemplars[fact.thing] += relation.exemplars
        for need in task.needs:
            if need.thing == fact.thing:
                _learn_place(vocabulary, need.place, first, relation.exemplars[0].region)
        sighting = final.search(relation.exemplars) if final else None
        if final and sighting and sighting.likeness >= settings.least_likeness:
            carried = demo.waypoint_poses[grasp + 1] @ invert(demo.waypoint_poses[grasp])
            expected_m = transform(carried, sighting.exemplar.region.top_centre_m)
            # Farther than its own size from where it was let go, this is a twin, or the demo went wrong.
            if (
                np.linalg.norm(sighting.region.top_centre_m[:2] - expected_m[:2])
                < sighting.exemplar.size_m[0]
            ):
                vocabulary.exemplars[fact.thing] += final.exemplars(sighting.region)
                _learn_place(vocabulary, fact.place, final, sighting.region)


def _learn_place(vocabulary: Vocabulary, name: str, scene: Scene, region: Region) -> None:
    support = scene.layout.resting_on(region)
    if isinstance(support, Surface):
        vocabulary.surfaces[name].append(support)
    elif support is not None:
        vocabulary.exemplars[name] += scene.exemplars(support)
