"""Reads tables of numbers from CSV files, as programs and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from play_core.errors import BadInput
from play_core.files import read_text
from play_core.geometry.poses import Array

_MOST_ROWS = 1_000_000
_DELIMITERS = ",;\t| "
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/[ADV]|#NV")

Row = tuple[int, list[str]]


def read_table(path: Path, columns: Sequence[str], most_rows: int = _MOST_ROWS) -> tuple[Array, list[int]]:
    """The named columns as an (N, columns) array of finite numbers, and each row's line number.

    The header is the first line that holds every name, in any order and case. Other columns, blank
    rows, `#` comments and repeats of the header are passed over.
    """
    rows = read_cells(path, columns, most_rows)
    values = [
        [_number(cell, path, line, name) for name, cell in zip(columns, cells, strict=True)]
        for line, cells in rows
    ]
    return np.array(values, dtype=float).reshape(-1, len(columns)), [line for line, _ in rows]


def read_cells(path: Path, columns: Sequence[str], most_rows: int = _MOST_ROWS) -> list[Row]:
    """As `read_table`, but each row's line number and its text in those columns."""
    text = read_text(path)
    if (
        text.count("\n") > most_rows
        and (count := sum(bool(line.strip()) for line in text.split("\n"))) > most_rows
    ):
        raise BadInput(f"{path}: has {count:,} lines, and the limit is {most_rows:,}; keep fewer")
    header, rows = _split(path, text, columns)
    for name in columns:
        if header.count(name) > 1:
            raise BadInput(f"{path}: the column {name} is given twice; remove one")
    found = []
    for line, cells in rows:
        if not any(cells) or _is_comment(cells[0]) or _repeats(cells, header):
            continue
        if any(cells[len(header) :]):
            raise BadInput(
                f"{path}: line {line}: more values than column names; write decimals with a point, as in 0.5"
            )
        named = dict(zip(header, cells, strict=False))
        found.append((line, [named.get(name, "") for name in columns]))
    return found


def _split(path: Path, text: str, columns: Sequence[str]) -> tuple[list[str], list[Row]]:
    """The header and the rows under it, with whichever delimiter shows the header."""
    missing = list(columns)
    # A title that opens a quote and leaves it open would swallow the header.
    text = re.sub(r'\A(\s*)"(?=[^"\n]*\n)', r"\1", text)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        for index, (_, cells) in enumerate(rows):
            names = _names(cells)
            absent = [name for name in columns if name not in names]
            if not absent:
                return names, rows[index + 1 :]
            missing = min(missing, absent, key=len)
    raise BadInput(f"{path}: no column {', '.join(missing)}; the header must name {','.join(columns)}")


def _is_comment(cell: str) -> bool:
    return cell.startswith("#") and not _SPREADSHEET_ERROR.fullmatch(cell)


def _repeats(cells: list[str], header: list[str]) -> bool:
    """The first cell settles it for nearly every row, at a fraction of the cost."""
    return _names(cells[:1]) == header[:1] and _names(cells) == header


def _names(cells: list[str]) -> list[str]:
    """Header cells in canonical form. `numpy.savetxt` puts a `#` before the first."""
    return [re.sub(r"[\s-]+", "_", cell.lstrip("#\ufeff").strip().lower()) for cell in cells]


def _number(cell: str, path: Path, line: int, column: str) -> float:
    # Lengths, times and pixels never need a thousands separator, so a comma is a decimal comma.
    plain = cell.replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(value := float(plain)):
        found = f"{cell!r:.40} is not a finite number" if cell else "is empty"
        raise BadInput(f"{path}: line {line}: {column}: {found}; correct or remove that line")
    return value
