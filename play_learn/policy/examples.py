"""Every lesson's moments in one table, and batches from it."""

import hashlib
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.resources import cache_dir
from play_core.settings import LearningSettings
from play_learn.policy import actions
from play_learn.policy.bounds import Bounds
from play_learn.policy.card import Card
from play_learn.policy.features import keypoint_features, state_features
from play_learn.policy.lessons import Lesson, Moments
from play_learn.policy.variation import vary

_HELD_OUT = 20


@dataclass(frozen=True, eq=False)
class Batch:
    numbers: Array
    pictures: Array
    actions: Array


class Examples:
    """Pictures stay on disk, in a file that has no name. Every twentieth episode is held out.

    With `failures`, what went well in a failure is imitated too, and the rest teaches the critic.
    They have the tasks and the things of a policy that they are to be `like`, whichever they show.

    Attributes:
        good: The rows to imitate, `bad` those that went wrong, and `held_out` good ones to check against.
    """

    def __init__(self, lessons: Iterable[Lesson], failures: bool, like: Card | None = None) -> None:
        columns: dict[str, list[Array]] = {one.name: [] for one in fields(Moments)}
        self.tasks: dict[str, str] = {}
        self.episodes, self.failures, self.relabelled = 0, 0, 0
        labels: list[tuple[Array, str, bool, bool]] = []
        speeds_m_s, count, first = [], 0, None
        cache_dir().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_dir()) as store:
            for lesson in (one for one in lessons if one.succeeded or failures):
                first = first or lesson
                if lesson.cameras != first.cameras:
                    raise BadInput(
                        f"some episodes have the cameras {', '.join(first.cameras)}, and others "
                        f"{', '.join(lesson.cameras)}; train on one rig's at a time"
                    )
                self.episodes, self.failures = self.episodes + 1, self.failures + (not lesson.succeeded)
                self.relabelled += bool(lesson.achieved)
                if lesson.succeeded:
                    self.tasks.setdefault(lesson.task, lesson.instruction)
                    speeds_m_s.append(lesson.speed_m_s)
                for which, task, is_good in _labels(lesson, failures):
                    labels.append(
                        (count + np.flatnonzero(which), task, is_good, self.episodes % _HELD_OUT == 0)
                    )
                for name, column in columns.items():
                    column.append(getattr(lesson.moments, name))
                store.write(lesson.pictures.tobytes())
                count += len(lesson.holds)
            if first is None or not self.tasks:
                raise BadInput("no episode is a success, so there is nothing to imitate")
            store.flush()
            shape = (count, *first.pictures.shape[1:])
            self._pictures = (
                np.memmap(store, np.uint8, "r", shape=shape) if first.cameras else np.empty(shape)
            )
        self.tasks = dict(like.tasks if like else sorted(self.tasks.items()))
        self.cameras, self.speed_m_s = first.cameras, float(np.median(speeds_m_s))
        self._columns = {name: np.concatenate(column) for name, column in columns.items()}
        # A name that was never found as a thing is a surface.
        kept = [row for row in range(len(first.things)) if like or self._columns["flags"][:, row, 0].any()]
        self.things = tuple(first.things[row] for row in kept)
        self._columns |= {name: self._columns[name][:, kept] for name in ("keypoints_m", "flags", "anchors")}

        def rows(wanted: Iterable[tuple[bool, bool]]) -> Array:
            numbers, kinds = {name: number for number, name in enumerate(self.tasks)}, set(wanted)
            found = [
                np.column_stack([own, np.full(len(own), numbers[task])])
                for own, task, *kind in labels
                if task in numbers and tuple(kind) in kinds
            ]
            return np.concatenate([np.empty((0, 2), int), *found])

        self.good, self.held_out = rows([(True, False)]), rows([(True, True)])
        if not len(self.good):
            self.good, self.held_out = self.held_out, self.good
        self.bad = rows([(False, False), (False, True)])

    def card(self, settings: LearningSettings) -> Card:
        """Of a policy that is to be trained on these."""
        hands, left_m, gone_m = (
            self._columns[name][self.good[:, 0]] for name in ("hands", "left_m", "gone_m")
        )
        return Card(
            settings=settings,
            tasks=tuple(self.tasks.items()),
            things=self.things,
            cameras=self.cameras,
            speed_m_s=self.speed_m_s,
            bounds=Bounds.of(hands, left_m + gone_m),
            episodes=self.episodes,
            data=hashlib.sha256(b"".join(one.tobytes() for one in (hands, self.good, self.bad))).hexdigest(),
            has_critic=bool(len(self.bad)),
        )

    def batch(self, chosen: Array, rng: np.random.Generator | None) -> Batch:
        """`chosen` are rows of `good`, `bad` or `held_out`. With `rng`, keypoints' examples are varied."""
        rows, tasks = chosen.T
        moments, seen = Moments(**{name: column[rows] for name, column in self._columns.items()}), []
        things_m = np.empty((len(rows), 0, 3))
        if self.things:
            if rng:
                vary(moments, rng)
            seen.append(keypoint_features(moments.hands, moments.keypoints_m, moments.flags))
            things_m = moments.keypoints_m[:, :, 0]
        numbers = np.hstack([state_features(moments.hands, moments.grasping, tasks, len(self.tasks)), *seen])
        wanted = actions.encode(moments.hands, moments.offsets, moments.endings, moments.anchors, things_m)
        return Batch(numbers, np.asarray(self._pictures[rows]), wanted)


def _labels(lesson: Lesson, failures: bool) -> list[tuple[Array, str, bool]]:
    """Which moments count for which task, and whether they went well.

    A grasp that held is good whatever came of it, and so is all that did another task.
    """
    last_try, moments = lesson.is_last_try, lesson.moments
    done = last_try & lesson.succeeded
    if not failures:
        return [(done, lesson.task, True)]
    good = done | (lesson.holds & ~moments.grasping & moments.endings[:, 0])
    # What the hand does after a missed grasp is nobody's choice.
    bad = ~good & (lesson.holds | ~moments.grasping)
    return [
        (good, lesson.task, True),
        (bad, lesson.task, False),
        *((last_try, one, True) for one in lesson.achieved),
    ]
