"""What the script knows of each task: where to take hold of the object, and where to let go of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose, position_of

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class SuiteTask:
    """Only `environment` and `table_height_m`, which is in the base frame, serve anything but the script.

    Attributes:
        thing: The body to move.
        boxes_m: Its shape, as the centre and the half size of each box.
        grasp_m: Where to hold it, in its frame.
        grasp_turns: The quarter turns of the hand, about the vertical, at which it can be held there.
        place: The body to put it on, which looks the same after each quarter turn.
        release_height_m: Of the thing's origin above the place's, when the fingers open.
    """

    environment: str
    table_height_m: float
    thing: str
    boxes_m: tuple[tuple[Vector, Vector], ...]
    grasp_m: Vector
    grasp_turns: tuple[int, ...]
    place: str
    release_height_m: float

    def choices(self, base_from_thing: Array, base_from_place: Array) -> list[tuple[Array, Array]]:
        """Each pair of `base_from_tcp` at the grasp and at the release that does the task."""
        goal = _upright(base_from_place) @ make_pose((0, 0, self.release_height_m))
        pairs = []
        for grasp_turn, place_turn in product(self.grasp_turns, range(4)):
            hold = make_pose(self.grasp_m, Rotation.from_euler("xz", [np.pi, grasp_turn * np.pi / 2]))
            turned = make_pose((0, 0, 0), Rotation.from_euler("z", place_turn * np.pi / 2))
            pairs.append((_upright(base_from_thing) @ hold, goal @ turned @ hold))
        return pairs


def _upright(pose: Array) -> Array:
    return make_pose(position_of(pose), Rotation.from_euler("z", np.arctan2(pose[1, 0], pose[0, 0])))


TASKS: Mapping[str, SuiteTask] = {
    "stack": SuiteTask(
        environment="Stack",
        table_height_m=-0.112,
        thing="cubeA_main",
        boxes_m=(((0, 0, 0), (0.02, 0.02, 0.02)),),
        grasp_m=(0, 0, 0.004),
        grasp_turns=(0, 1, 2, 3),
        place="cubeB_main",
        release_height_m=0.047,
    ),
    "square": SuiteTask(
        environment="NutAssemblySquare",
        table_height_m=-0.092,
        thing="SquareNut_main",
        boxes_m=(
            ((-0.03325, 0, 0), (0.0105, 0.04375, 0.01)),
            ((0.03325, 0, 0), (0.0105, 0.04375, 0.01)),
            ((0, -0.03325, 0), (0.03125, 0.0105, 0.01)),
            ((0, 0.03325, 0), (0.03125, 0.0105, 0.01)),
            ((0.054, 0, 0), (0.02525, 0.015875, 0.01)),
        ),
        grasp_m=(0.063, 0, 0.003),
        grasp_turns=(0, 2),
        place="peg1",
        # Well down the peg, with the wrist still clear of its top. The nut slides the rest of the way.
        release_height_m=0.03,
    ),
}
