"""All of the reels as tables on disk. Memory holds one reel at a time, and a few bytes for each frame."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from play_core.demos.task import TaskFile, Tasks
from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.settings import WorldSettings
from play_learn.world_model.card import Card
from play_learn.world_model.codec import Codec
from play_learn.world_model.curriculum import Curriculum, embeddings_of, remoteness_of
from play_learn.world_model.features import HAND_CHANGE, RESTING, is_eventful
from play_learn.world_model.reels import Lens, Reel, reel_of
from play_learn.world_model.sources import Source
from play_learn.world_model.start import Start
from play_learn.world_model.table import Table

_HELD_OUT, _SAMPLED_REELS, _SAMPLED_FRAMES = 20, 40, 12


class Corpus:
    """Frames are numbered through all of the reels. Every twentieth reel is held out.

    Attributes:
        lengths: Each reel's frames.
    """

    def __init__(self, sources: Sequence[Source], lens: Lens, tasks: Tasks, settings: WorldSettings) -> None:
        """Raises BadInput."""
        self._sources, self._lens, self.settings = sources, lens, settings
        embeddings, digest, lengths, successes = Table(np.float16), hashlib.sha256(), [], []
        things, played, openings_m = set[str](), set[str](), []
        self.cameras = reel_of(lens, sources[0]).cameras
        for source, reel in zip(sources, self.reels(), strict=True):
            if reel.cameras != self.cameras:
                raise BadInput(
                    f"{source.path}: has the cameras {', '.join(reel.cameras)}, and {sources[0].path} has "
                    f"{', '.join(self.cameras)}; train on one rig's at a time"
                )
            embeddings.extend(embeddings_of(reel, settings.horizon))
            digest.update(reel.actions.tobytes() + bytes([reel.succeeded]))
            lengths.append(len(reel.frames))
            successes.append(reel.succeeded)
            openings_m.append(reel.motion.widths_m.max())
            if reel.story:
                things |= reel.story.start.things.keys()
                played.add(reel.task)
        self.lengths, self.failures = np.array(lengths), successes.count(False)
        self.things = tuple(sorted(things))
        self.tasks = {
            name: TaskFile.model_construct(instruction=one.instruction, needs=one.needs, gives=one.gives)
            for name, one in sorted(tasks.items())
            if name in played and things
        }
        self._digest, self._opening_m = digest.hexdigest(), max(float(np.median(openings_m)), 1e-3)
        self._is_held_out = np.repeat(np.arange(len(lengths)) % _HELD_OUT == _HELD_OUT - 1, lengths)
        self._remoteness = (
            remoteness_of(embeddings, np.repeat(successes, lengths), settings.seed)
            if settings.curriculum
            else None
        )

    def reels(self) -> Iterator[Reel]:
        return (reel_of(self._lens, source) for source in self._sources)

    def card(self, latent: tuple[int, int, int]) -> Card:
        return Card(
            settings=self.settings, cameras=self.cameras, size=self._lens.size, latent=latent,
            things=self.things, tasks=self.tasks, opening_m=self._opening_m,
            episodes=len(self.lengths), data=self._digest,
        )  # fmt: skip

    def sample(self) -> Iterator[tuple[Array, Array]]:
        """Some frames with their guides, from all over."""
        for source in self._sources[:: -(-len(self._sources) // _SAMPLED_REELS)]:
            rows = np.linspace(
                0, len((reel := reel_of(self._lens, source)).frames) - 1, _SAMPLED_FRAMES
            ).astype(int)
            yield reel.frames[rows], reel.guides_at(rows)

    def starts(self) -> Iterator[tuple[str, Start]]:
        """The latest few of each task, the last first."""
        counts = Counter[str]()
        for reel in (reel_of(self._lens, source) for source in reversed(self._sources)):
            if reel.story and reel.task in self.tasks and counts[reel.task] < self.settings.starts:
                counts[reel.task] += 1
                yield reel.task, reel.story.start

    def split(self, rows: Array, frames: Array) -> tuple[Curriculum, Array]:
        """Of a table's rows, which are at those frames: those to train on, and those that are held out."""
        is_held_out = self._is_held_out[frames]
        is_kept = ~is_held_out if not is_held_out.all() else is_held_out
        remoteness = None if self._remoteness is None else self._remoteness[frames[is_kept]]
        return Curriculum(rows[is_kept], remoteness), rows[~is_kept]


class Steps:
    """For the dynamics: each step that is not quiet, and each tableau whose verdict is known.

    Attributes:
        events: Draws those at which the fingers are told to change, or are shut on nothing.
        verdicts: For each of `ends`, the task's number and whether it is done.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.features, self.changes, self.ends = Table(), Table(), Table()
        frames, eventful, verdicts = [], [], []
        for reel, first in zip(corpus.reels(), np.cumsum([0, *corpus.lengths]), strict=False):
            if not (story := reel.story):
                continue
            kept = [story.names.index(name) for name in corpus.things]
            things = story.changes[:, HAND_CHANGE:].reshape(len(story.rows), len(story.names), -1)[:, kept]
            self.features.extend(story.features[:, kept])
            self.changes.extend(np.hstack([story.changes[:, :HAND_CHANGE], things.reshape(len(things), -1)]))
            # A step counts as the clip that it is in the middle of.
            frames.append(first + (story.rows - corpus.settings.horizon // 2).clip(0))
            eventful.append(is_eventful(story.features))
            if reel.task in corpus.tasks:
                self.ends.extend(story.ends[:, kept, :RESTING])
                verdicts += [(list(corpus.tasks).index(reel.task), done) for done in (False, reel.succeeded)]
        every, is_event = np.concatenate(frames), np.concatenate(eventful)
        is_event |= not is_event.any()
        self.every, self.held_out = corpus.split(np.arange(len(every)), every)
        self.events = corpus.split(np.flatnonzero(is_event), every[is_event])[0]
        self.verdicts = np.array(verdicts, int).reshape(-1, 2)


class Clips:
    """For the sketch and the video: each frame's latent, its guide's, and its action."""

    def __init__(self, corpus: Corpus, codec: Codec, on_reel: Callable[[int], None]) -> None:
        self.latents, self.guides, self.actions = Table(np.float16), Table(np.float16), Table()
        for number, reel in enumerate(corpus.reels(), 1):
            rows = np.arange(len(reel.frames))
            self.latents.extend(codec.encode(reel.frames, reel.guides_at(rows)))
            self.guides.extend(codec.encode(reel.guides)[np.minimum(rows, len(reel.guides) - 1)])
            self.actions.extend(reel.actions)
            on_reel(number)
        self._bounds, self._settings = np.cumsum([0, *corpus.lengths]), corpus.settings
        every = np.arange(self._bounds[-1], dtype=np.int32)
        self.every, self.held_out = corpus.split(every, every)

    def around(self, frames: Array) -> Array:
        """(N, history + horizon): the frames up to each, and after it. A reel's ends are repeated."""
        reels = np.searchsorted(self._bounds, frames, side="right")[:, None]
        rows = frames[:, None] + np.arange(1 - self._settings.history, self._settings.horizon + 1)
        return np.asarray(rows.clip(self._bounds[reels - 1], self._bounds[reels] - 1))
