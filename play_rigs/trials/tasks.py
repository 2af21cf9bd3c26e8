"""The tasks: which things take part, where they may start, and whose demos they are given."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_rigs.scene import Area, Scene, Thing
from play_rigs.trials import things
from play_rigs.trials.things import BOWL, DISTRACTORS, HOUSEHOLD, PINEAPPLE, STRANGERS

Skill = Literal["carry", "wipe", "open", "hang", "insert", "pour"]

# Each area holds centres, and nine tenths of it is at least 30 by 40 cm.
BESIDE_SHELF = Area(x_m=(0.29, 0.63), y_m=(-0.3, 0.15))
_AROUND_CONTENTS = Area(x_m=(0.27, 0.65), y_m=(-0.33, 0.16))
_CLEAR_TABLE = Area(x_m=(0.29, 0.63), y_m=(-0.225, 0.225))
_BEHIND_DOOR = Area(x_m=(0.24, 0.58), y_m=(-0.225, 0.225))
_WITH_SHELF = Area(x_m=(0.25, 0.7), y_m=(0.115, 0.455))
ON_SHELF = Area(x_m=(0.19, 0.53), y_m=(0.395, 0.455))
"""Where a bowl fits on the shelf as the household has it. For a start beyond that, the shelf is moved."""
_FRONT_RAD = np.radians(101)


@dataclass(frozen=True)
class Spot:
    """Where a thing starts: on furniture within `area`, or in a container; and up to what yaw, either way."""

    thing: Thing
    place: str = "table"
    area: Area = BESIDE_SHELF
    yaw_rad: float = np.pi


@dataclass(frozen=True, eq=False)
class TrialTask:
    """The hand takes hold of `grasped`, and does its `skill` to `target`.

    Attributes:
        spots: The task's own things, each container before what is in it.
        demos_of: The task whose demos the policy is given.
    """

    name: str
    skill: Skill
    grasped: str
    target: str
    spots: Mapping[str, Spot]
    demos_of: str
    has_shelf: bool = True

    @cached_property
    def scene(self) -> Scene:
        """With every distractor, so that one model serves all starts."""
        own = {name: spot.thing for name, spot in self.spots.items()}
        furniture = {
            name: one for name, one in HOUSEHOLD.furniture.items() if self.has_shelf or name == "table"
        }
        return HOUSEHOLD.model_copy(
            update={"things": own | DISTRACTORS | STRANGERS, "furniture": furniture, "tasks": {}}
        )

    def scene_with(self, shelf_shift_m: Array) -> Scene:
        furniture = dict(self.scene.furniture)
        if shelf := furniture.get("shelf"):
            furniture["shelf"] = shelf.model_copy(update={"top_m": tuple(shelf.top_m + shelf_shift_m)})
        return self.scene.model_copy(update={"furniture": furniture})

    @property
    def work_area(self) -> Area:
        return BESIDE_SHELF if self.has_shelf else _CLEAR_TABLE

    def moving_with(self, name: str) -> list[str]:
        """A thing, and what is in it."""
        return [name, *(other for other, spot in self.spots.items() if spot.place == name)]

    @property
    def pushed(self) -> list[str]:
        """What a disturbance slides: the thing to be grasped, with its container or its contents."""
        place = self.spots[self.grasped].place
        return self.moving_with(place if place in self.spots else self.grasped)


def _task(name: str, skill: Skill, grasped: str, target: str, **spots: Spot) -> TrialTask:
    has_shelf = skill not in ("wipe", "open")
    return TrialTask(name, skill, grasped, target, spots, name, has_shelf)


def _into(fruit: Thing, container: Thing) -> TrialTask:
    spots: dict[str, Spot] = {container.kind: Spot(container), fruit.kind: Spot(fruit)}
    name = f"{fruit.kind}_into_{container.kind}"
    return TrialTask(name, "carry", fruit.kind, container.kind, spots, "pineapple_into_bowl")


def _pod(name: str, margin_m: float) -> TrialTask:
    machine = Spot(things.brewer(margin_m), yaw_rad=_FRONT_RAD)
    return _task(name, "insert", "pod", "machine", machine=machine, pod=Spot(things.POD))


_TWELVE = (
    _into(PINEAPPLE, BOWL),
    _task(
        "pineapple_out_of_bowl",
        "carry",
        "pineapple",
        "table",
        bowl=Spot(BOWL, area=_AROUND_CONTENTS),
        pineapple=Spot(PINEAPPLE, "bowl"),
    ),
    _task("bowl_onto_shelf", "carry", "bowl", "shelf", bowl=Spot(BOWL)),
    _task("bowl_off_shelf", "carry", "bowl", "table", bowl=Spot(BOWL, "shelf", _WITH_SHELF)),
    _into(things.APPLE, BOWL),
    _into(things.STRAWBERRY, BOWL),
    _into(PINEAPPLE, things.BASKET),
    _into(PINEAPPLE, things.CUP),
    _task(
        "wipe",
        "wipe",
        "pad",
        "whiteboard",
        whiteboard=Spot(things.WHITEBOARD, area=_CLEAR_TABLE, yaw_rad=_FRONT_RAD),
        pad=Spot(things.PAD, area=_CLEAR_TABLE),
    ),
    _task(
        "knob", "open", "cabinet", "cabinet", cabinet=Spot(things.CABINET, "table", _BEHIND_DOOR, _FRONT_RAD)
    ),
    _task(
        "tape", "hang", "tape", "stand", stand=Spot(things.STAND, yaw_rad=_FRONT_RAD), tape=Spot(things.TAPE)
    ),
    _pod("pod", 0.008),
)
_POUR = _task(
    "pour", "pour", "cup", "bowl", bowl=Spot(BOWL), cup=Spot(things.TUMBLER), ball=Spot(things.BALL, "cup")
)

TWELVE = tuple(task.name for task in _TWELVE)
TASKS = {task.name: task for task in (*_TWELVE, _pod("pod_2mm", 0.002), _POUR)}
ABSENT = "absent"
NAMES = (*TASKS, ABSENT)
_ABSENT_FROM = ("pineapple_into_bowl", "bowl_onto_shelf", "pod", "tape", "wipe")


def task_of(name: str, number: int = 0) -> TrialTask:
    """The task that the policy is asked to do. The trials of `absent` take five tasks in turn."""
    if name not in NAMES:
        raise BadInput(f"no task is called {name!r}; choose from {', '.join(NAMES)}")
    return TASKS[_ABSENT_FROM[number % len(_ABSENT_FROM)] if name == ABSENT else name]
