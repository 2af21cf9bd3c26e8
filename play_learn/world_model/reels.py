"""An episode at the model's rate and size, with all that is learnt from it. Each is kept in the cache."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from play_core.archive import Archive, digest_of_files
from play_core.errors import BadInput
from play_core.facts import names_in
from play_core.geometry.poses import Array, position_of
from play_core.perception.settings import PerceptionSettings
from play_core.resources import cache_dir
from play_learn.policy.episodes import Episode
from play_learn.policy.legs import Motion
from play_learn.policy.lessons import perceiver_of, require_in_view, shrunk, study_key, things_in
from play_learn.world_model import start
from play_learn.world_model.features import encoded, features_of
from play_learn.world_model.guide import Guide
from play_learn.world_model.hindsight import changes_in, presses_in, replay, settled_widths_m
from play_learn.world_model.sources import Source
from play_learn.world_model.start import Start
from play_learn.world_model.tableau import Tableau

ACTION_SIZE = 10
_RATE_SLACK = 0.21
_ROOM_M, _OPENING_M = 0.25, 0.04


@dataclass(frozen=True)
class Lens:
    """How episodes are observed. The things are those that the `tasks` name. `size` is a picture's."""

    tasks: Path | None
    perception: PerceptionSettings
    empty_width_m: float
    rate_hz: int
    size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Story:
    """What became of the things, by `names`.

    Attributes:
        features: With `changes`, a row for each step that is not quiet; `rows` are their frames.
        ends: The features of the first tableau and of the last.
    """

    names: tuple[str, ...]
    start: Start
    rows: Array
    features: Array
    changes: Array
    ends: Array


@dataclass(frozen=True, eq=False)
class Reel:
    """`frames` and `guides` are (rows, cameras, H, W, 3). Without a story, the first frame is the one guide.

    The motion's widths are those that the video model is given.
    """

    task: str
    instruction: str
    succeeded: bool
    cameras: tuple[str, ...]
    motion: Motion
    frames: Array
    guides: Array
    story: Story | None

    @property
    def actions(self) -> Array:
        return actions_of(self.motion.targets, self.motion.widths_m)

    def guides_at(self, rows: Array) -> Array:
        return np.asarray(self.guides[np.minimum(rows, len(self.guides) - 1)])


def actions_of(hands: Array, widths_m: Array) -> Array:
    """(N, ACTION_SIZE): the hand's position, two of its axes, and the fingers' opening."""
    axes = hands[:, :3, 1:3].reshape(-1, 6)
    return np.column_stack([position_of(hands) / _ROOM_M, axes, widths_m / _OPENING_M - 1]).astype(np.float32)


def reel_of(lens: Lens, source: Source) -> Reel:
    """Raises BadInput."""
    reel: Reel = _archive().get(_key_of(lens, source), lambda: _reel(source.read(), lens))
    return reel


def picture_size(sources: Sequence[Source], width: int, multiple: int) -> tuple[int, int]:
    """In about the proportions of the first episode that can be read, with both sides rounded."""
    for source in sources:
        with suppress(BadInput, StopIteration):
            if pictures := source.read().pictures:
                rows, columns = min(next(pictures()).items())[1].shape[:2]
                return _rounded(width, multiple), _rounded(width * rows / columns, multiple)
    return (_rounded(width, multiple),) * 2


def _rounded(side: float, multiple: int) -> int:
    return max(round(side / multiple), 1) * multiple


def is_studied(lens: Lens, source: Source) -> bool:
    return _archive().path_of(_key_of(lens, source)).exists()


def _archive() -> Archive:
    return Archive(cache_dir() / "reels", [Reel, Story, Motion, *start.CLASSES])


def _key_of(lens: Lens, source: Source) -> str:
    return study_key(source, lens.tasks, lens, _code_key())


@cache
def _code_key() -> str:
    names = ("features", "guide", "hindsight", "reels", "sources", "start", "tableau")
    return digest_of_files(Path(__file__).with_name(f"{name}.py") for name in names)


def _reel(episode: Episode, lens: Lens) -> Reel:
    whole = episode.motion
    if episode.pictures is None:
        raise BadInput("has no pictures of the motion")
    own_hz = 1 / np.median(np.diff(whole.times_s))
    stride = max(round(own_hz / lens.rate_hz), 1)
    if abs(own_hz / stride / lens.rate_hz - 1) > _RATE_SLACK:
        raise BadInput(f"its frame rate is {own_hz:.3g} Hz, and no multiple of the model's {lens.rate_hz}")
    frames, cameras, count = [], tuple[str, ...](), -(-len(whole.times_s) // stride)
    for pictures in islice(episode.pictures(), 0, count * stride, stride):
        cameras = tuple(sorted(pictures))
        frames.append([shrunk(pictures[name], lens.size) for name in cameras])
    if len(frames) < count:
        raise BadInput(f"has pictures for only {len(frames)} of its {count} steps")
    kept = slice(None, None, stride)
    motion = Motion(
        whole.times_s[kept],
        whole.hands[kept],
        settled_widths_m(whole)[kept],
        whole.targets[kept],
        whole.grasping[kept],
    )
    if told := _story(episode, motion, dict(zip(cameras, frames[0], strict=True)), lens):
        story, guides = told
    else:
        story, guides = None, np.array(frames[:1])
        # What the fingers were told, if that is known. How far they closed would give the outcome away.
        is_told = whole.targets is not whole.hands
        motion = replace(
            motion, widths_m=~motion.grasping * whole.widths_m.max() if is_told else whole.widths_m[kept]
        )
    return Reel(
        episode.task, episode.instruction, episode.succeeded, cameras, motion, np.array(frames), guides, story
    )


def _story(
    episode: Episode, motion: Motion, stills: dict[str, Array], lens: Lens
) -> tuple[Story, Array] | None:
    """With the guides. None if the episode has no depth, or there are no tasks to know things by."""
    if not (lens.tasks and episode.snapshots):
        return None
    before, after = episode.snapshots()
    if not before.has_depth or before.views.keys() != stills.keys():
        return None
    tasks = perceiver_of(lens.tasks, lens.perception)[0]
    found, final = (things_in(scene, lens.tasks, lens.perception) for scene in (before, after))
    begun = Start.of(before, found, motion.targets[0], lens.perception.moving_cameras, stills)
    require_in_view(episode.task, tasks, found)
    first = Tableau.at(begun, names := names_in(tasks.values()), float(motion.widths_m[0]))
    changes = changes_in(first, motion, final, lens.empty_width_m)
    steps, guide = list(replay(first, motion, changes)), Guide(begun, lens.size)
    rows = [row for row, (told, _) in enumerate(steps) if not (row and told.is_quiet)]
    pairs = [(row, steps[row][0], changes[row]) for row in rows]
    if episode.was_pressed:
        row, presses = presses_in(episode.motion, motion, steps)
        pairs = [one for one in pairs if one[0] != row]
        pairs += [(row, told, replace(changes[row], is_pressed=True)) for told in presses]
    story = Story(
        names, begun, np.array([one[0] for one in pairs]), np.array([features_of(one[1]) for one in pairs]),
        np.array([encoded(one[2]) for one in pairs]),
        np.array([features_of(first), features_of(steps[-1][1])]),
    )  # fmt: skip
    return story, np.array([guide.pictures(now) for _, now in steps])
