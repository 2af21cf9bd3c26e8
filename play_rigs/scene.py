"""The scene file: what stands in a simulated room, how it is seen, and which tasks are scripted in it.

It describes no simulator. Lengths are in the robot's base frame unless a name says otherwise.
"""

from itertools import product
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator
from scipy.spatial.transform import Rotation

from play_core.facts import Fact
from play_core.files import Section, load_yaml
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, invert, make_pose, transform
from play_rigs.config import config_file

Name = Annotated[str, Field(pattern=r"^\w[\w-]*$")]
Fraction = Annotated[float, Field(ge=0, le=1)]
Colour = tuple[Fraction, Fraction, Fraction]
Vector = tuple[float, float, float]
Size = tuple[PositiveFloat, PositiveFloat, PositiveFloat]
Kind = Literal[
    "bowl", "basket", "cup", "mug",
    "pineapple", "apple", "strawberry",
    "can", "carton", "bottle", "block", "ball", "cone", "duck", "spool",
    "whiteboard", "pad", "cabinet", "stand", "tape", "brewer", "pod",
]  # fmt: skip

_PLACE_KINDS = ("bowl", "basket", "cup")
_ROUND_KINDS = (*_PLACE_KINDS, "apple", "can", "bottle", "ball", "cone", "spool", "pod")
_LEAST_SIDE_M = {"whiteboard": 0.01, "tape": 0.01, "cabinet": 0.08, "stand": 0.08, "brewer": 0.08}


class Area(Section):
    """A horizontal rectangle, as lowest and highest coordinates."""

    x_m: tuple[float, float]
    y_m: tuple[float, float]

    @field_validator("x_m", "y_m")
    @classmethod
    def _rising(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] >= bounds[1]:
            raise ValueError(f"{list(bounds)} is empty; give the lower bound first")
        return bounds

    @property
    def corners_m(self) -> Array:
        """The lowest and the highest corner, (2, 2)."""
        return np.array([self.x_m, self.y_m]).T


class Room(Section):
    floor_m: Vector
    size_m: Size
    floor_colour: Colour
    wall_colour: Colour


class Furniture(Section):
    """A fixed piece. `top_m` is the centre of its top surface; things are set down in `work_area`."""

    kind: Literal["table", "shelf"]
    size_m: Size
    top_m: Vector
    colour: Colour
    work_area: Area
    yaw_rad: float = 0.0

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if min(self.size_m) < 0.05:
            raise ValueError("size_m is too small to model; make every side at least 0.05")
        if not self.is_under(self.work_area):
            raise ValueError("work_area reaches beyond the top; shrink it, or change top_m or size_m")
        return self

    def is_under(self, area: Area) -> bool:
        corners_m = np.array(list(product(area.x_m, area.y_m, [0.0])))
        local_m = transform(invert(self.base_from_body), corners_m)
        return bool((np.abs(local_m) <= np.divide(self.size_m, 2) + 1e-9)[:, :2].all())

    @property
    def base_from_body(self) -> Array:
        """The pose of its bounding box's centre."""
        centre_m = np.subtract(self.top_m, (0, 0, self.size_m[2] / 2))
        return make_pose(centre_m, Rotation.from_euler("z", self.yaw_rad))


class Thing(Section):
    """A loose object, sized by its bounding box as it rests, with its long side along x.

    It starts on the furniture `starts_on`, within `start_area` or else that furniture's work area.
    `bore_m` is the diameter of a brewer's holder.
    """

    kind: Kind
    size_m: Size
    colour: Colour
    mass_kg: PositiveFloat
    friction: PositiveFloat = 0.6
    starts_on: Name
    start_area: Area | None = None
    bore_m: PositiveFloat | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        x, y, z = self.size_m
        if min(self.size_m) < (least_m := _LEAST_SIDE_M.get(self.kind, 0.02)):
            raise ValueError(f"size_m is too small to model; make every side at least {least_m}")
        if (self.kind == "brewer") != (self.bore_m is not None):
            raise ValueError("a brewer needs bore_m, and no other kind takes it")
        if self.bore_m and self.bore_m > min(x / 2, y) - 0.02:
            raise ValueError("bore_m does not fit on the brewer; narrow it, or enlarge size_m")
        if self.kind == "tape" and x != z:
            raise ValueError("a tape stands on its edge; make the first and last numbers of size_m equal")
        if self.kind in _ROUND_KINDS and x != y:
            raise ValueError(f"a {self.kind} is round; make the first two numbers of size_m equal")
        if self.kind in ("pineapple", "strawberry") and y != z:
            raise ValueError(f"a {self.kind} lies on its side; make the last two numbers of size_m equal")
        if self.kind in ("mug", "pineapple", "strawberry") and x <= y:
            raise ValueError(f"a {self.kind} is longest along x; make the first number of size_m larger")
        return self


class Noise(Section):
    """Standard deviations, and the depth sensor's limits. Depth noise grows with the square of range."""

    colour_levels: NonNegativeFloat = 2.0
    depth_near_m: NonNegativeFloat = 0.0007
    depth_at_1m_m: NonNegativeFloat = 0.0015
    depth_correlated: Fraction = 0.5
    edge_holes: Fraction = 0.5
    min_depth_m: PositiveFloat = 0.2
    max_depth_m: PositiveFloat = 3.0

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_depth_m >= self.max_depth_m:
            raise ValueError("min_depth_m must be below max_depth_m")
        return self


class SceneCamera(Section):
    """An RGB-D camera. Its position, aim and picture's `up` are in the frame of its `mount`."""

    mount: Literal["base", "tcp"] = "base"
    position_m: Vector
    look_at_m: Vector
    up: Vector = (0.0, 0.0, 1.0)
    width: int = Field(default=640, ge=16, le=4096)
    height: int = Field(default=480, ge=16, le=4096)
    focal_px: PositiveFloat
    centre_px: tuple[float, float] | None = None
    noise: Noise = Noise()

    @model_validator(mode="after")
    def _has_an_aim(self) -> Self:
        if np.linalg.norm(np.cross(np.subtract(self.look_at_m, self.position_m), self.up)) < 1e-6:
            raise ValueError("look_at_m lies at position_m or along `up` from it; move it or change `up`")
        return self

    def calibrated(self, base_from_tcp: Array) -> Camera:
        """The camera while the hand is at that pose."""
        forward = np.subtract(self.look_at_m, self.position_m)
        right = np.cross(forward, self.up)
        axes = np.column_stack([right, np.cross(forward, right), forward])
        pose = make_pose(self.position_m)
        pose[:3, :3] = axes / np.linalg.norm(axes, axis=0)
        cx, cy = self.centre_px or ((self.width - 1) / 2, (self.height - 1) / 2)
        matrix = np.array([[self.focal_px, 0, cx], [0, self.focal_px, cy], [0, 0, 1]])
        return Camera(self.width, self.height, matrix, base_from_tcp @ pose if self.mount == "tcp" else pose)


class Light(Section):
    """A distant light, shining along `direction`."""

    direction: Vector
    colour: Colour
    shadows: bool = False

    @field_validator("direction")
    @classmethod
    def _points_somewhere(cls, direction: Vector) -> Vector:
        if not any(direction):
            raise ValueError("is zero; use [0, 0, -1] for a light overhead")
        return direction


class ScriptedTask(Section):
    """A task that moves one thing: `gives` says which, and where to."""

    instruction: str = Field(min_length=1)
    needs: tuple[Fact, ...]
    gives: tuple[Fact]


class Scene(Section):
    format_version: Literal[1]
    room: Room
    furniture: dict[Name, Furniture] = Field(min_length=1)
    things: dict[Name, Thing]
    cameras: dict[Name, SceneCamera] = Field(min_length=1)
    ambient: Colour
    lights: tuple[Light, ...] = Field(min_length=1, max_length=7)
    carry_height_m: PositiveFloat = 0.3
    tasks: dict[Name, ScriptedTask] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for name, thing in self.things.items():
            if name in self.furniture:
                raise ValueError(f"things.{name}: is also the name of furniture; rename one of them")
            _require(thing.starts_on, list(self.furniture), f"things.{name}.starts_on")
            if not self.furniture[thing.starts_on].is_under(self.start_area(name)):
                raise ValueError(f"things.{name}.start_area: reaches beyond {thing.starts_on}; move it")
            if np.ptp(self.start_area(name).corners_m, axis=0).min() < max(thing.size_m[:2]):
                raise ValueError(f"things.{name}: is larger than the area it starts in; widen the area")
        places = [*self.furniture, *(name for name, one in self.things.items() if one.kind in _PLACE_KINDS)]
        for name, task in self.tasks.items():
            for field, facts in (("needs", task.needs), ("gives", task.gives)):
                for fact in facts:
                    _require(fact.thing, list(self.things), f"tasks.{name}.{field}")
                    _require(fact.place, [p for p in places if p != fact.thing], f"tasks.{name}.{field}")
            if task.gives[0] in task.needs:
                raise ValueError(f"tasks.{name}.gives: is among its needs, so there is nothing to do")
        return self

    def start_area(self, name: str) -> Area:
        thing = self.things[name]
        return thing.start_area or self.furniture[thing.starts_on].work_area


def _require(name: str, choices: list[str], field: str) -> None:
    if name not in choices:
        raise ValueError(f"{field}: {name} cannot be used here; choose from {', '.join(choices)}")


def load_scene(name_or_path: str | Path = "household") -> Scene:
    """Read a scene file, or by its bare name one of those in `config/scenes`."""
    return load_yaml(Scene, config_file("scene", name_or_path))
