"""The robot's API: all that a program can do. Its docstrings are what an author is told."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field, validate_call

from play_core.demos.task import Tasks, widest_opening_m
from play_core.errors import MotionCancelled, MotionRefused, MotionStopped
from play_core.geometry.points import depth_inside
from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.play.choice import in_batches
from play_core.play.performance import Performance
from play_core.play.robot import Robot
from play_core.policy import Option
from play_core.sensing import Observation
from play_core.settings import Settings
from play_core.stock.inventory import Inventory, Item
from play_learn.skills.faults import Cause, Fault
from play_learn.skills.reaching import Hold, Reach
from play_learn.skills.sandbox import MATHS

NAMES = ("perceive", "grasp", "place", "push", "demo")
_CHECKED = ConfigDict(strict=True, allow_inf_nan=False)
_Offset = Annotated[float, Field(ge=-0.3, le=0.3)]
_Small = Annotated[float, Field(ge=0, le=0.1)]


@dataclass(frozen=True)
class Stage:
    """What programs run on. `look` parks the arm, and gives a view that the gate has too."""

    robot: Robot
    tasks: Tasks
    settings: Settings
    empty_width_m: float
    look: Callable[[], tuple[Observation, Inventory]]
    stopping: Callable[[], bool]
    on_status: Callable[[str], None]
    fixed: set[str] = field(default_factory=set)


class Api:
    """For one run of one program, which is announced as `task` and `label`.

    Attributes:
        lifted: The things that a grasp has held, and `released` where the hand last let go of each.
        overhead: If the last motion put something in a container, the view from where it ended. A camera on
            the hand then sees what lies too deep for the others.
    """

    def __init__(self, stage: Stage, view: tuple[Observation, Inventory], task: str, label: str) -> None:
        self._stage, self._arm, self._task, self._label = stage, stage.robot.arm, task, label
        self._view, self._motions = view, 0
        self._hold: Hold | None = None
        self.overhead: Observation | None = None
        self._opening_m = widest_opening_m(stage.tasks)
        self.has_moved, self._is_stale = False, False
        self.lifted, self.released = set[str](), dict[str, Array]()

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {name: validate_call(config=_CHECKED)(getattr(self, name)) for name in NAMES}

    def perceive(self) -> dict[str, dict[str, Any]]:
        """Each thing and surface in view, by name. While something is held, it is the view from before.

        A thing has x and y, its middle; foot and top, its heights; length, width and height; yaw, along its
        length towards its bulkier end; opening, the diameter of its rim, or 0 if it has none; and place,
        what it rests on or in. A surface has only x, y and top.
        """
        return described(self._seen())

    def grasp(
        self, thing: str, along: _Offset = 0.0, across: _Offset = 0.0, turn: float = 0.0, depth: _Small = 0.02
    ) -> None:
        """Take a thing from above, and lift it a little.

        The fingertips go `along` its length and `across` its width from its middle, and `depth` below its
        top. They close across its width, or turned from that by `turn`. The palm is 0.037 above them.
        """
        reach = self._reach(self._movable(thing))
        ways = list(reach.grasps(along, across, turn, depth))
        hold = ways[self._move([chunk for chunk, _ in ways], "unreachable", f"taking the {thing}")][1]
        if self._arm.state().gripper_width_m < self._stage.empty_width_m:
            raise Fault("missed", f"the fingers closed on nothing, or lost the {thing} as they lifted it")
        self._hold = hold
        self.lifted.add(thing)

    def place(self, where: str, x: float | None = None, y: float | None = None, drop: _Small = 0.005) -> None:
        """Set what is held on a surface, or in or on a thing, and let go of it `drop` above that.

        On a surface it goes to the free spot nearest to `x` and `y`, or else to one with plenty of room.
        """
        if not self._hold:
            raise Fault("program", "place: nothing is held; grasp something first")
        hold, seen = self._hold, self._seen()
        carried = [hold.item.name, *seen.borne_by(hold.item.name), *self._stage.fixed]
        _require(where, [name for name in (*seen.surfaces, *seen.items) if name not in carried], "place")
        aim_m = None if x is None or y is None else self._within(x, y, where in seen.items)
        chunks = self._reach(hold.item).releases(hold, where, aim_m, drop)
        self._move(chunks, "refused", f"setting the {hold.item.name} down")
        self._hold = None
        self.released[hold.item.name] = self._arm.state().base_from_tcp[:3, 3]
        if where in seen.items and seen.items[where].opening_m:
            self.overhead = self._stage.robot.cameras.observe()

    def push(self, thing: str, x: float, y: float) -> None:
        """Slide a thing over its surface with the fingertips, until its middle is about at `x` and `y`."""
        item, to_m = self._movable(thing), self._within(x, y, is_needed=True)
        surface = self._seen().surfaces.get(item.place)
        if surface and depth_inside(surface.outline_m, to_m) < item.footprint.length_m / 2:
            raise Fault("no_room", f"the {thing} would be pushed over the edge of the {item.place}")
        self._move(self._reach(item).pushes(to_m), "unreachable", f"pushing the {thing}")

    def demo(self, task: str) -> None:
        """Do a task that a person has shown, by warping one of its demos to the scene."""
        stage, robot = self._stage, self._stage.robot
        _require(task, list(stage.tasks), "demo")
        for fact in stage.tasks[task].gives:
            self._movable(fact.thing)
        self._count_motion()
        batches = in_batches(list(stage.tasks[task].demos), stage.settings.play.top_demos)
        performance = Performance(
            robot.cameras, robot.arm, robot.policy, task, 0, stage.stopping, stage.on_status,
            partial(robot.announcer.option, task), before_moving=lambda demo: self._note_motion(),
        )  # fmt: skip
        try:
            performance.run(batches, self._view[0])
        finally:
            self._note_moved(performance.demo is not None)
        if performance.demo is None:
            raise Fault(
                "no_demo", f"no demo of {task} fits: {next(iter(performance.rejections.values()), '')}"
            )
        if performance.mishaps:
            raise Fault("stopped", performance.mishaps[0])

    def _seen(self) -> Inventory:
        if self._is_stale and not self._hold:
            self._view, self._is_stale = self._stage.look(), False
        return self._view[1]

    def _movable(self, thing: str) -> Item:
        if self._hold:
            raise Fault("program", f"the hand holds the {self._hold.item.name}; place that first")
        seen, fixed = self._seen(), self._stage.fixed
        _require(
            thing, [name for name in seen.items if fixed.isdisjoint([name, *seen.borne_by(name)])], "move"
        )
        return seen.items[thing]

    def _within(self, x: float, y: float, is_needed: bool) -> Array:
        if is_needed and depth_inside(self._seen().area_m, np.array([x, y])) < 0:
            raise Fault("program", f"x {x:.3g}, y {y:.3g} is outside the area in which things may be moved")
        return np.array([x, y])

    def _reach(self, item: Item) -> Reach:
        return Reach(self._seen(), item, self._arm.state().base_from_tcp, self._opening_m)

    def _count_motion(self) -> None:
        self._motions, self.overhead = self._motions + 1, None
        if self._motions > (most := self._stage.settings.skills.most_motions):
            raise Fault("program", f"the program asked for more than the limit of {most} motions")

    def _move(self, chunks: Iterable[Chunk], if_refused: Cause, doing: str) -> int:
        """Run the first that the gate accepts, and give its number."""
        stage, refusals = self._stage, []
        self._count_motion()
        stage.on_status(doing)
        for number, chunk in enumerate(chunks):
            try:
                self._execute(chunk)
            except MotionRefused as error:
                refusals.append(str(error))
            except MotionCancelled:
                raise
            except MotionStopped as error:
                raise Fault("stopped", f"while {doing}, the motion ended early: {error}") from None
            else:
                return number
        raise Fault(if_refused, f"the gate refused every way of {doing}: {refusals[0]}")

    def _execute(self, chunk: Chunk) -> None:
        option, stamp_s = (
            Option(self._label, chunk, chunk.base_from_tcp[-2:-1], 0.0),
            self._arm.state().stamp_s,
        )
        announce_once = cache(partial(self._stage.robot.announcer.option, self._task, option, stamp_s))
        earlier = self.has_moved, self._is_stale
        self._note_motion()
        # Set first, since whatever else ends this call may have left the arm moved.
        self._note_moved(True)
        try:
            self._arm.execute(chunk, self._stage.stopping, lambda share: announce_once())
        except MotionRefused:
            self.has_moved, self._is_stale = earlier
            raise

    def _note_motion(self) -> None:
        if not self.has_moved:
            self._stage.robot.recorder.note_motion(self._label)

    def _note_moved(self, has_moved: bool) -> None:
        self.has_moved |= has_moved
        self._is_stale |= has_moved


def described(seen: Inventory) -> dict[str, dict[str, Any]]:
    """As `perceive` gives it."""
    sizes_m: dict[str, dict[str, float]] = {}
    for name, surface in seen.surfaces.items():
        sizes_m[name] = dict(
            zip(("x", "y", "top"), (*surface.outline_m.mean(axis=0), surface.level_m), strict=True)
        )
    for name, item in seen.items.items():
        (x_m, y_m), yaw_rad, length_m, width_m, _ = item.footprint
        sizes_m[name] = {"x": x_m, "y": y_m, "foot": item.foot_m, "top": item.top_m, "length": length_m}
        sizes_m[name] |= {
            "width": width_m,
            "height": item.height_m,
            "yaw": yaw_rad,
            "opening": item.opening_m,
        }
    return {
        name: {key: round(float(value), 4) for key, value in own.items()}
        | ({"place": seen.items[name].place} if name in seen.items else {})
        for name, own in sizes_m.items()
    }


def manual() -> str:
    """The API as Python stubs, for a model or a person."""
    stubs = [f"# Metres and radians, in the robot's base frame, with z up. Also at hand: {', '.join(MATHS)}."]
    for name in NAMES:
        given = list(inspect.signature(method := getattr(Api, name)).parameters.values())[1:]
        listed = ", ".join(str(one.replace(annotation=one.empty)) for one in given)
        text = (inspect.getdoc(method) or "").replace("\n", "\n    ").replace("\n    \n", "\n\n")
        stubs.append(f'def {name}({listed}):\n    """{text}"""')
    return "\n\n".join(stubs)


def _require(name: str, choices: Sequence[str], verb: str) -> None:
    if name not in choices:
        raise Fault(
            "program", f"{verb}: {name!r:.60} is not on offer; choose from {', '.join(choices) or 'nothing'}"
        )
