"""Streams attempts into a data set, one at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from play_core.errors import BadInput, PlayError
from play_core.exporting.layout import Layout
from play_core.play.attempt import Attempt, Result
from play_core.sensing import Observation
from play_core.staging import staged
from play_core.store.bag_reader import read_snapshots
from play_core.store.episode import Episode, read_episode
from play_core.store.selection import Recorded


class Writer(Protocol):
    def add(self, episode: Episode, attempt: Attempt, snapshots: tuple[Observation, ...] = ()) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Options:
    """`size` is the pictures' width and height; by default, as the first attempt has them."""

    kind: Literal["lerobot", "robomimic"]
    fps: int
    size: tuple[int, int] | None = None
    with_snapshots: bool = False


@dataclass
class Exported:
    """`left_out` says why, for each attempt whose bag is missing or of no use.

    `cameras_left_out` are those that the first attempt lacks.
    """

    episodes: int = 0
    failures: int = 0
    frames: int = 0
    gaps: int = 0
    left_out: list[str] = field(default_factory=list)
    cameras_left_out: list[str] = field(default_factory=list)


def export(
    chosen: Sequence[Recorded],
    out: Path,
    options: Options,
    on_progress: Callable[[int], None] = lambda done: None,
) -> Exported:
    """Raises BadInput if `out` is taken or no attempt is of use. Any error leaves nothing."""
    if out.exists() and not (options.kind == "lerobot" and out.is_dir() and not any(out.iterdir())):
        kind = "folder" if options.kind == "lerobot" else "file, such as play.hdf5"
        raise BadInput(f"--out: {out} exists already; name a new {kind}")
    try:
        with staged(out) as draft:
            return _write(chosen, draft, options, on_progress)
    except OSError as error:
        if error.filename and not Path(error.filename).is_relative_to(out.resolve().parent):
            raise
        raise PlayError(f"{out}: cannot be written: {error.strerror or error}") from None


def _write(
    chosen: Sequence[Recorded], draft: Path, options: Options, on_progress: Callable[[int], None]
) -> Exported:
    done, layout, writer = Exported(), None, None
    for number, one in enumerate(chosen):
        on_progress(number)
        try:
            if one.bag is None:
                raise BadInput(
                    f"the bag of attempt {one.attempt.number} is gone; --bags says where it was moved"
                )
            episode = read_episode(one.bag, options.fps)
            snapshots = read_snapshots(one.bag) if options.with_snapshots else ()
            layout = layout or Layout.of(episode, options.fps, options.size)
            layout.check(episode, one.bag)
        except BadInput as error:
            done.left_out.append(str(error))
            continue
        writer = writer or _writer(options.kind, draft, layout)
        writer.add(episode, one.attempt, snapshots)
        done.episodes, done.frames = done.episodes + 1, done.frames + len(episode)
        done.failures += one.attempt.result == Result.FAILURE
        done.cameras_left_out = sorted({*done.cameras_left_out, *episode.footage} - layout.sizes.keys())
        done.gaps += int(episode.is_gap.sum())
    if writer is None:
        raise BadInput(f"no attempt can be exported: {done.left_out[0]}")
    writer.close()
    return done


def _writer(kind: str, draft: Path, layout: Layout) -> Writer:
    if kind == "lerobot":
        from play_core.exporting.lerobot import LerobotWriter

        return LerobotWriter(draft, layout)
    from play_core.exporting.robomimic import RobomimicWriter

    return RobomimicWriter(draft, layout)
