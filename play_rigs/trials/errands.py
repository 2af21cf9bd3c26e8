"""The tasks of `bench skills`: asked for in words, and scored from the simulator's truth."""

from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from play_core.facts import Fact
from play_core.files import Section, load_yaml
from play_rigs.assets.layout import random_layout
from play_rigs.assets.looks import skin_m
from play_rigs.referee import Referee, World
from play_rigs.scene import Scene
from play_rigs.trials.things import APPLE, BASKET, CUP, DISTRACTORS, HOUSEHOLD, PAD, POD, STRANGERS

_BESIDE, _BESIDE_M = "beside ", 0.07
_NEW = {
    "apple": APPLE,
    "basket": BASKET,
    "cup": CUP,
    "block": DISTRACTORS["red_block"],
    "bottle": DISTRACTORS["purple_bottle"],
    "duck": STRANGERS["duck"],
    "spool": STRANGERS["spool"],
}
"""Things that play never sees."""
PLAYROOM = HOUSEHOLD.model_copy(
    update={"things": HOUSEHOLD.things | {"pod": POD, "pad": PAD, "cone": STRANGERS["cone"]}}
)
"""Where play is: the household, with three toys of kinds that no task has."""


class Chore(Section):
    instruction: str
    steps: int
    ends: tuple[Fact, ...]
    starts: tuple[Fact, ...] = ()

    @property
    def scene(self) -> Scene:
        """The household with only its things, all of them in the work area."""
        names = {name.removeprefix(_BESIDE) for fact in (*self.starts, *self.ends) for name in fact}
        every = {
            name: one.model_copy(update={"start_area": None})
            for name, one in (HOUSEHOLD.things | _NEW).items()
        }
        things = {name: one for name, one in every.items() if name in names}
        return HOUSEHOLD.model_copy(update={"things": things, "tasks": {}})

    @property
    def has_new_things(self) -> bool:
        return not _NEW.keys().isdisjoint(self.scene.things)

    def lay_out(self, world: World, rng: np.random.Generator) -> None:
        world.arrange(random_layout(self.scene, rng, dict(self.starts)))

    def faults(self, world: World) -> list[str]:
        scene, found = self.scene, []
        for fact in self.ends:
            if not fact.place.startswith(_BESIDE):
                found.append(Referee(scene, world).fault(fact))
            else:
                found.append(_apart(scene, world, fact.thing, fact.place.removeprefix(_BESIDE)))
        return [fault for fault in found if fault]


class _File(Section):
    chores: tuple[Chore, ...]


CHORES = load_yaml(_File, Path(__file__).with_suffix(".yaml")).chores


def _apart(scene: Scene, world: World, name: str, other: str) -> str | None:
    referee, bodies = Referee(scene, world), world.truth()
    if not any(all(referee.holds(Fact(one, place)) for one in (name, other)) for place in scene.furniture):
        return f"the {name} and the {other} do not rest on one surface"
    first_m, second_m = (
        skin_m(scene.things[one], bodies[one].base_from_body)[:, :2] for one in (name, other)
    )
    gap_m = cKDTree(first_m).query(second_m)[0].min()
    return f"the {name} is {gap_m:.2f} m from the {other}" if gap_m > _BESIDE_M else None
