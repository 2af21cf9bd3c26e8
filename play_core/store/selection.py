"""Chooses attempts from sessions by their verdicts, and finds their bags."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from play_core.errors import BadInput
from play_core.play.attempt import PERSON, Attempt, Result
from play_core.store.bag import FIRST_FILES, bag_of
from play_core.store.session import Session


@dataclass(frozen=True)
class Recorded:
    """`bag` is a folder, an MCAP file that has lost its folder, or None if neither is to be found."""

    attempt: Attempt
    bag: Path | None


class BagFinder:
    """`elsewhere` are folders, of any depth, to which closed bags may have been moved."""

    def __init__(self, elsewhere: Iterable[Path] = ()) -> None:
        self._moved: dict[str, Path] = {}
        for folder in elsewhere:
            if not folder.is_dir():
                raise BadInput(f"--bags: {folder}: no such folder")
            for path in folder.rglob(FIRST_FILES):
                name, bag = path.name.removesuffix("_0.mcap"), bag_of(path)
                # A whole bag goes before a copy of its file.
                if bag.is_dir() or name not in self._moved:
                    self._moved[name] = bag

    def recorded(self, session: Session) -> list[Recorded]:
        session.read()
        found = []
        for row in session.database.rows():
            bag = session.folder / row.bag
            found.append(Recorded(row.attempt, bag if any(bag.glob("*.mcap")) else self._moved.get(bag.name)))
        return found


def select(
    sessions: Sequence[Session], finder: BagFinder, tasks: Collection[str] = (), with_failures: bool = False
) -> list[Recorded]:
    """Each attempt once, with a person's verdict if any copy has one. Raises BadInput if there is none."""
    every: dict[str, Recorded] = {}
    for one in (one for session in sessions for one in finder.recorded(session)):
        known = every.get(one.attempt.id, one)
        every[one.attempt.id] = Recorded(
            (one if one.attempt.judge == PERSON else known).attempt, known.bag or one.bag
        )
    played = sorted({one.attempt.task for one in every.values()})
    for task in tasks:
        if task not in played:
            raise BadInput(f"--task: no attempt is at {task!r}; choose from {', '.join(played)}")
    results = (Result.SUCCESS, Result.FAILURE) if with_failures else (Result.SUCCESS,)
    chosen = [
        one
        for one in every.values()
        if one.attempt.result in results and one.attempt.task in (tasks or played)
    ]
    if not chosen:
        advice = "play first" if with_failures or not every else "--failures takes failures too"
        raise BadInput(f"{sessions[0].folder}: has no {' or '.join(results)} to take; {advice}")
    return chosen
