"""Turns an episode into what the network learns from it, and keeps that in the cache."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from play_core.archive import Archive, digest_of_files
from play_core.demos.task import Tasks, read_tasks
from play_core.errors import BadInput
from play_core.facts import names_in
from play_core.geometry.poses import Array
from play_core.perception.anchors import Thing
from play_core.perception.cloud import Cloud
from play_core.perception.perceiver import Perceiver
from play_core.perception.settings import PerceptionSettings
from play_core.resources import cache_dir
from play_core.sensing import Observation
from play_learn.policy.actions import LONGEST_M, along_m, steps_of
from play_learn.policy.episodes import Episode, EpisodeSource
from play_learn.policy.legs import Leg, legs_of, moments_of
from play_learn.policy.tracking import Tracker

_FAST_SHARE = 0.9


@dataclass(frozen=True)
class Senses:
    """How episodes are observed: by the keypoints of the things of `tasks`, or else by pictures of that size.

    The tasks' demos also let the built-in judge say what a failure did achieve.
    """

    tasks: Path | None
    perception: PerceptionSettings
    picture_size: tuple[int, int] | None
    empty_width_m: float


class _Filed(Protocol):
    @property
    def files(self) -> list[Path]: ...


class Tracking(NamedTuple):
    tracker: Tracker
    names: tuple[str, ...]


@dataclass(eq=False)
class Moments:
    """Each array has a row for each.

    Attributes:
        offsets: With `endings`, the action, as `actions.encode` takes it.
        left_m: The length of the leg from there on, and `gone_m` that up to there.
        keypoints_m: With `flags`, as the tracker gives them for the lesson's `things`.
        anchors: Marks the thing at which the action ends with a gripper change, if any.
    """

    hands: Array
    grasping: Array
    offsets: Array
    endings: Array
    left_m: Array
    gone_m: Array
    keypoints_m: Array
    flags: Array
    anchors: Array


@dataclass(frozen=True, eq=False)
class Lesson:
    """What an episode shows. Each array has a row for each of its moments.

    Attributes:
        achieved: The tasks that a failure did do.
        holds: With `is_last_try`, as in the moment's `Leg`.
        pictures: For each of `cameras`.
    """

    task: str
    instruction: str
    succeeded: bool
    achieved: tuple[str, ...]
    speed_m_s: float
    things: tuple[str, ...]
    cameras: tuple[str, ...]
    moments: Moments
    holds: Array
    is_last_try: Array
    pictures: Array


def lesson_of(senses: Senses, source: EpisodeSource) -> Lesson:
    """Raises BadInput."""
    lesson: Lesson = _archive().get(_key_of(senses, source), lambda: _lesson(source.read(), senses))
    return lesson


def is_studied(senses: Senses, source: EpisodeSource) -> bool:
    return _archive().path_of(_key_of(senses, source)).exists()


def _archive() -> Archive:
    return Archive(cache_dir() / "lessons", [Lesson, Moments])


def _key_of(senses: Senses, source: EpisodeSource) -> str:
    return study_key(source, senses.tasks, senses)


def study_key(source: _Filed, tasks: Path | None, *more: object) -> str:
    """Stands for all that an episode's study depends on. Bags are large, so files count by size and time."""
    stats = [(file.stat().st_size, file.stat().st_mtime_ns) for file in source.files if file.exists()]
    return digest_of_files([], repr((source, stats, _setting_key(tasks), more)))


def shrunk(rgb: Array, size: tuple[int, int]) -> Array:
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA))


def _lesson(episode: Episode, senses: Senses) -> Lesson:
    lesson = lesson_from(episode, senses.empty_width_m, senses.picture_size or _tracking(episode, senses))
    return replace(lesson, achieved=_achieved(episode, senses))


def lesson_from(episode: Episode, empty_width_m: float, sight: tuple[int, int] | Tracking) -> Lesson:
    """By pictures of a size, or by a tracker's keypoints of some things. Raises BadInput."""
    motion = episode.motion
    if not (legs := legs_of(motion, empty_width_m)):
        raise BadInput("the hand does nothing")
    by_leg = [moments_of(motion, leg) for leg in legs]
    rows, offsets, left_m, gone_m = map(np.concatenate, zip(*by_leg, strict=True))
    own: list[Leg] = [leg for leg, moments in zip(legs, by_leg, strict=True) for _ in moments[0]]
    grasping = np.array([leg.grasping for leg in own])
    endings = np.array([(leg.toggles, leg.finishes) for leg in own]) & (left_m <= LONGEST_M)[:, None]

    things: tuple[str, ...] = ()
    cameras: tuple[str, ...] = ()
    keypoints_m, flags, anchors, pictures = (np.empty((len(rows), 0), bool),) * 4
    if isinstance(sight, Tracking):
        things, (keypoints_m, flags, anchors) = (
            sight.names,
            _keypoints(episode, rows, own, sight, empty_width_m),
        )
    else:
        cameras, pictures = _pictures(episode, rows, sight)
    speeds_m_s = np.diff(along_m(steps_of(motion.targets))) / np.diff(motion.times_s)
    moments = Moments(
        motion.hands[rows].astype(np.float32), grasping, offsets.astype(np.float32), endings, left_m, gone_m,
        keypoints_m, flags, anchors & endings[:, :1],
    )  # fmt: skip
    return Lesson(
        episode.task, episode.instruction, episode.succeeded, (),
        float(np.quantile(speeds_m_s, _FAST_SHARE)), things, cameras, moments,
        np.array([leg.holds for leg in own]), np.array([leg.is_last_try for leg in own]), pictures,
    )  # fmt: skip


def _pictures(episode: Episode, rows: Array, size: tuple[int, int]) -> tuple[tuple[str, ...], Array]:
    if episode.pictures is None:
        raise BadInput("has no pictures of the motion, which the image encoder needs")
    wanted, kept = set(rows.tolist()), {}
    cameras: tuple[str, ...] = ()
    for row, pictures in zip(range(rows.max() + 1), episode.pictures(), strict=False):
        cameras = tuple(sorted(pictures))
        if row in wanted:
            kept[row] = [shrunk(pictures[name], size) for name in cameras]
    if not cameras or len(kept) < len(wanted):
        raise BadInput("has fewer pictures than rows")
    return cameras, np.array([kept[row] for row in rows])


def require_in_view(task: str, tasks: Tasks, found: Mapping[str, Thing]) -> None:
    """Raises BadInput if an episode's first view lacks a thing that its task moves."""
    for fact in tasks[task].gives if task in tasks else ():
        if fact.thing not in found:
            raise BadInput(f"the {fact.thing} is not in view at its start")


def _tracking(episode: Episode, senses: Senses) -> Tracking:
    assert senses.tasks is not None
    if episode.snapshots is None or not (first := episode.snapshots()[0]).has_depth:
        raise BadInput(
            "has no depth in which to find keypoints; export with --snapshots, or use --encoder images"
        )
    tasks = perceiver_of(senses.tasks, senses.perception)[0]
    found = things_in(first, senses.tasks, senses.perception)
    require_in_view(episode.task, tasks, found)
    return Tracking(Tracker(found, first, senses.perception.moving_cameras), names_in(tasks.values()))


def _keypoints(
    episode: Episode, rows: Array, legs: list[Leg], tracking: Tracking, empty_width_m: float
) -> tuple[Array, Array, Array]:
    (tracker, names), motion = tracking, episode.motion
    footage: Iterator[Mapping[str, Array]] = episode.pictures() if episode.pictures else repeat({})
    seen, row = [], -1
    for wanted, leg in zip(rows, legs, strict=True):
        tracker.feel(motion.hands[wanted], leg.grasping and motion.widths_m[wanted] > empty_width_m)
        while row < wanted:
            row, pictures = row + 1, next(footage, {})
        tracker.see(pictures)
        anchor = tracker.thing_at(motion.targets[leg.last])
        seen.append((*tracker.keypoints(names), [name == anchor for name in names]))
    keypoints_m, flags, anchors = map(np.array, zip(*seen, strict=True))
    return keypoints_m, flags, anchors


def _achieved(episode: Episode, senses: Senses) -> tuple[str, ...]:
    if episode.succeeded or senses.tasks is None or episode.snapshots is None:
        return ()
    tasks, perceiver = perceiver_of(senses.tasks, senses.perception)
    were, are = map(perceiver.read_facts, episode.snapshots())
    return tuple(
        task.name
        for task in tasks.values()
        # The verdict on its own task stands, since it may be a person's.
        if task.name != episode.task
        and all(map(were.get, task.needs))
        and all(map(are.get, task.gives))
        and not all(map(were.get, task.gives))
    )


def things_in(scene: Observation, tasks: Path, settings: PerceptionSettings) -> dict[str, Thing]:
    """Kept in the cache, since policies and world models study the same views."""
    key = digest_of_files([], repr((scene.digest, settings, tasks, _perception_key(tasks))))
    archive, perceiver = Archive(cache_dir() / "things", [Thing, Cloud]), perceiver_of(tasks, settings)[1]
    found: dict[str, Thing] = archive.get(key, lambda: dict(perceiver.find_things(scene)))
    return found


@cache
def perceiver_of(folder: Path, settings: PerceptionSettings) -> tuple[Tasks, Perceiver]:
    tasks = read_tasks(folder)
    return tasks, Perceiver(tasks, settings)


@cache
def _setting_key(tasks: Path | None) -> str:
    """Stands for the code that studies an episode, and for the tasks."""
    here = Path(__file__).parent
    own = [here / f"{name}.py" for name in ("actions", "episodes", "legs", "lessons", "room", "tracking")]
    return digest_of_files(own, _perception_key(tasks))


@cache
def _perception_key(tasks: Path | None) -> str:
    code = sorted((Path(__file__).parents[2] / "play_core" / "perception").glob("*.py"))
    shown = sorted(
        file for name in ("task.yaml", "trajectory.csv") for file in (tasks.rglob(name) if tasks else ())
    )
    return digest_of_files([*code, *shown])
