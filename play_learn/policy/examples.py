"""Every lesson's moments in one table, and batches from it."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.errors import BadInput
from play_core.geometry.poses import Array, position_of
from play_core.resources import cache_dir
from play_core.settings import LearningSettings
from play_learn.policy import actions
from play_learn.policy.card import Card
from play_learn.policy.features import keypoint_features, state_features
from play_learn.policy.lessons import Lesson

# The hand is put this far off its path, or this share of what is left of it, and is led back.
_ASTRAY_M, _ASTRAY_SHARE, _LEAST_ASTRAY_M = 0.015, 0.12, 0.003
_ASTRAY_TURN = 0.6
_BACK_WITHIN_M, _BACK_WITHIN_SHARE = 0.15, 0.6
_KEYPOINT_NOISE_M = 0.001
_HELD_OUT = 20
_COLUMNS = ("hands", "grasping", "offsets", "endings", "left_m", "gone_m", "keypoints_m", "flags")


@dataclass(frozen=True, eq=False)
class Batch:
    numbers: Array
    pictures: Array
    actions: Array


class Examples:
    """Pictures stay on disk, in a file that has no name. Every twentieth episode is held out.

    With `failures`, what went well in a failure is imitated too, and the rest teaches the critic.

    Attributes:
        good: The rows to imitate, `bad` those that went wrong, and `held_out` good ones to check against.
    """

    def __init__(self, lessons: Iterable[Lesson], failures: bool) -> None:
        columns: dict[str, list[Array]] = {name: [] for name in _COLUMNS}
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
                    column.append(getattr(lesson, name))
                store.write(lesson.pictures.tobytes())
                count += len(lesson.hands)
            if first is None or not self.tasks:
                raise BadInput("no episode is a success, so there is nothing to imitate")
            store.flush()
            shape = (count, *first.pictures.shape[1:])
            self._pictures = (
                np.memmap(store, np.uint8, "r", shape=shape) if first.cameras else np.empty(shape)
            )
        self.tasks = dict(sorted(self.tasks.items()))
        self.cameras, self.speed_m_s = first.cameras, float(np.median(speeds_m_s))
        self._columns = {name: np.concatenate(column) for name, column in columns.items()}
        # A name that was never found as a thing is a surface.
        self._found = [row for row in range(len(first.things)) if self._columns["flags"][:, row, 0].any()]
        self.things = tuple(first.things[row] for row in self._found)

        def rows(wanted: Iterable[tuple[bool, bool]]) -> Array:
            numbers, kinds = {name: number for number, name in enumerate(self.tasks)}, set(wanted)
            found = [
                np.column_stack([own, np.full(len(own), numbers[task])])
                for own, task, *kind in labels
                if task in numbers and tuple(kind) in kinds
            ]
            return np.concatenate([np.empty((0, 2), int), *found])

        self.good, self.held_out = rows([(True, False)]), rows([(True, True)])
        self.bad = rows([(False, False), (False, True)])

    def card(self, settings: LearningSettings) -> Card:
        """Of a policy that is to be trained on these."""
        return Card(
            settings=settings,
            tasks=tuple(self.tasks.items()),
            things=self.things,
            cameras=self.cameras,
            speed_m_s=self.speed_m_s,
            episodes=self.episodes,
            has_critic=bool(len(self.bad)),
        )

    def batch(self, chosen: Array, rng: np.random.Generator | None) -> Batch:
        """`chosen` are rows of `good`, `bad` or `held_out`. With `rng`, keypoints' examples go astray."""
        rows, tasks = chosen.T
        hands, grasping, offsets, endings, left_m, gone_m, keypoints_m, flags = (
            self._columns[name][rows] for name in _COLUMNS
        )
        seen = []
        if self.things:
            keypoints_m, flags = keypoints_m[:, self._found], flags[:, self._found]
            if rng:
                _lead_astray(hands, offsets, keypoints_m, flags[..., 1], left_m, gone_m, rng)
            seen.append(keypoint_features(hands, keypoints_m, flags))
        numbers = np.hstack([state_features(hands, grasping, tasks, len(self.tasks)), *seen])
        return Batch(numbers, np.asarray(self._pictures[rows]), actions.encode(offsets, endings))


def _labels(lesson: Lesson, failures: bool) -> list[tuple[Array, str, bool]]:
    """Which moments count for which task, and whether they went well.

    A grasp that held is good whatever came of it, and so is all that did another task.
    """
    last_try = lesson.is_last_try
    done = last_try & lesson.succeeded
    if not failures:
        return [(done, lesson.task, True)]
    good = done | (lesson.holds & ~lesson.grasping & lesson.endings[:, 0])
    # What the hand does after a missed grasp is nobody's choice.
    bad = ~good & (lesson.holds | ~lesson.grasping)
    return [
        (good, lesson.task, True),
        (bad, lesson.task, False),
        *((last_try, one, True) for one in lesson.achieved),
    ]


def _lead_astray(
    hands: Array,
    offsets: Array,
    keypoints_m: Array,
    is_held: Array,
    left_m: Array,
    gone_m: Array,
    rng: np.random.Generator,
) -> None:
    """In place: move each hand, with its load, and have its action rejoin the path."""
    room_m = _LEAST_ASTRAY_M + _ASTRAY_SHARE * np.minimum(left_m, gone_m + 0.03)
    errors = (
        rng.normal(size=(len(hands), 6))
        * (np.minimum(room_m, _ASTRAY_M) * rng.uniform(0, 1.5, len(hands)))[:, None]
    )
    # The hand leans far less than it twists.
    errors[:, 3:] *= _ASTRAY_TURN * np.array([0.25, 0.25, 1.0])
    turns = Rotation.from_rotvec(errors[:, 3:] / actions.METRES_A_RADIAN).as_matrix()
    hands_m = position_of(hands)[:, None, None]
    carried_m = (keypoints_m - hands_m) @ turns.swapaxes(1, 2)[:, None] + hands_m + errors[:, None, None, :3]
    keypoints_m[is_held] = carried_m[is_held]
    keypoints_m += rng.normal(0, _KEYPOINT_NOISE_M, (*keypoints_m.shape[:2], 1, 3))
    hands[:, :3, :3] = turns @ hands[:, :3, :3]
    hands[:, :3, 3] += errors[:, :3]
    lengths_m = np.minimum(left_m, actions.LONGEST_M)[:, None] + 1e-6
    rejoined = actions.SHARES * lengths_m / np.minimum(_BACK_WITHIN_M, _BACK_WITHIN_SHARE * lengths_m)
    offsets -= rejoined.clip(max=1)[..., None] * errors[:, None]
