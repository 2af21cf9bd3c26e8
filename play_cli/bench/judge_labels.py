"""A person's labels on a session's attempts, and the sheet on which to give them."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from play_core.errors import BadInput
from play_core.files import write_atomically
from play_core.geometry.poses import Array
from play_core.play.attempt import Result
from play_core.sensing import Observation
from play_core.store.bag_reader import read_snapshots
from play_core.store.database import Row
from play_core.store.session import Session
from play_core.tables import read_cells

_WORDS = dict.fromkeys(("1", "yes", "y", "true", "success"), True) | dict.fromkeys(
    ("0", "no", "n", "false", "failure"), False
)
_MOST_SHEETS, _HEIGHT_PX = 300, 360


def labelled(session: Session) -> list[tuple[Row, bool]]:
    """Raises BadInput if there are none, once it has written the pictures and the file to fill in."""
    path = session.folder / "labels" / "labels.csv"
    rows = {
        row.attempt.number: row for row in session.database.rows() if row.attempt.result != Result.ABORTED
    }
    if not path.exists():
        _write_sheets(session, list(rows.values()), path)
    labels: dict[int, bool] = {}
    for line, cells in read_cells(path, ("attempt", "success")):
        # pandas writes 1.0 in a column that has blanks.
        number, word = (cell.removesuffix(".0") for cell in cells)
        if not word:
            continue
        if not (number.isdecimal() and int(number) in rows):
            raise BadInput(
                f"{path}: line {line}: attempt: {number!r:.40} is no finished attempt of this session"
            )
        if word.lower() not in _WORDS:
            raise BadInput(f"{path}: line {line}: success: write yes or no, or nothing, and not {word!r:.40}")
        if labels.setdefault(int(number), _WORDS[word.lower()]) != _WORDS[word.lower()]:
            raise BadInput(f"{path}: line {line}: attempt {number} has another label above; remove one")
    if not labels:
        raise BadInput(
            f"{path}: success: is empty; look at the pictures beside it, write yes or no, and run this again"
        )
    return [(rows[number], label) for number, label in sorted(labels.items())]


def _write_sheets(session: Session, rows: list[Row], path: Path) -> None:
    """A random sample, without the judge's verdicts, which would sway whoever labels."""
    path.parent.mkdir(exist_ok=True)
    lines = ["attempt,success"]
    for index in sorted(np.random.default_rng(0).permutation(len(rows))[:_MOST_SHEETS]):
        attempt = rows[index].attempt
        # A bag may have been moved away.
        with suppress(BadInput):
            strips = list(map(_strip, read_snapshots(session.folder / rows[index].bag)))
            width = min(strip.shape[1] for strip in strips)
            sheet = Image.fromarray(np.vstack([strip[:, :width] for strip in strips]))
            sheet.save(path.parent / f"{attempt.number:06}_{attempt.task}.jpg")
            lines.append(f"{attempt.number},")
    if len(lines) == 1:
        raise BadInput(f"{session.folder}: has no finished attempt with its bag; play first")
    write_atomically(path, "\n".join([*lines, ""]))


def _strip(observation: Observation) -> Array:
    pictures = [Image.fromarray(view.rgb) for _, view in sorted(observation.views.items())]
    return np.hstack(
        [np.asarray(one.resize((round(one.width * _HEIGHT_PX / one.height), _HEIGHT_PX))) for one in pictures]
    )
