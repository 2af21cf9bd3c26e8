"""A printed calibration board, and the short text that describes it.

Its frame is at the centre of the pattern: x to the right, y down, z into the paper.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from play_core.errors import BadInput
from play_core.geometry.poses import Array

_FAMILY = re.compile(r"([4-7])x\1_(?:50|100|250|1000)\b|36h1[01]|25h9|16h5|aruco_original|mip_36h12")
_LENGTH = re.compile(r"(\d*[.,]?\d+)\s*(mm|cm|m|in)\b")
_UNITS_M = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254}
_EXAMPLES = "'charuco 7x5 36mm', 'chessboard 9x6 23.6mm' or 'apriltag 36h11 48mm'"
_PLAUSIBLE_M = (0.003, 0.5)
_MARKER_SHARE = 0.75
_MOST_SQUARES = 60


@dataclass(frozen=True)
class Board:
    """The default fits both A4 and Letter paper.

    Attributes:
        columns, rows: Squares of a ChArUco board but, as OpenCV and ROS count, inner corners of a chessboard.
        square_m: The side of a square, or of a single marker's black border.
        marker_id: Of a single marker. None takes whichever is alone in the picture.
    """

    kind: Literal["charuco", "chessboard", "marker"] = "charuco"
    columns: int = 7
    rows: int = 5
    square_m: float = 0.036
    marker_m: float = 0.027
    family: str = "4x4_50"
    marker_id: int | None = None
    legacy: bool = False

    def __str__(self) -> str:
        """As `parse_board` reads it."""
        side = f"{1000 * self.square_m:.6g}mm"
        if self.kind == "marker":
            return f"marker {self.family} {side}" + (
                "" if self.marker_id is None else f" id {self.marker_id}"
            )
        text = f"{self.kind} {self.columns}x{self.rows} {side}"
        if self.kind == "charuco":
            text += f" {1000 * self.marker_m:.6g}mm {self.family}" + " legacy" * self.legacy
        return text

    @property
    def squares(self) -> tuple[int, int]:
        extra = int(self.kind == "chessboard")
        return self.columns + extra, self.rows + extra

    @property
    def size_m(self) -> Array:
        return np.multiply(self.square_m, self.squares)

    @cached_property
    def corners_m(self) -> Array:
        """The points that are looked for, (N, 3), row by row. A marker's go clockwise from its top left."""
        if self.kind == "marker":
            return np.multiply(self.square_m / 2, [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
        x, y = np.meshgrid(*(np.arange(1, count) - count / 2 for count in self.squares))
        return np.column_stack([self.square_m * x.ravel(), self.square_m * y.ravel(), np.zeros(x.size)])

    @property
    def turns(self) -> tuple[int, ...]:
        """The quarter turns after which the corners could be taken for the same ones."""
        if self.kind != "chessboard":
            return (0,)
        return (0, 1, 2, 3) if self.columns == self.rows else (0, 2)

    @cached_property
    def dictionary(self) -> cv2.aruco.Dictionary:
        prefix = "APRILTAG_" if re.fullmatch(r"\d+h\d+", self.family) else "ARUCO_" * ("mip" in self.family)
        return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{prefix}{self.family.upper()}"))

    @cached_property
    def charuco(self) -> cv2.aruco.CharucoBoard:
        board = cv2.aruco.CharucoBoard(self.squares, self.square_m, self.marker_m, self.dictionary)
        board.setLegacyPattern(self.legacy)
        return board

    def pattern(self, square_px: int) -> Array:
        """A grey image of exactly `size_m`, with no margin."""
        columns, rows = self.squares
        if self.kind == "charuco":
            return self.charuco.generateImage((columns * square_px, rows * square_px))
        if self.kind == "marker":
            return self.dictionary.generateImageMarker(self.marker_id or 0, square_px)
        cells = np.add.outer(np.arange(rows), np.arange(columns)) % 2 * 255
        return np.kron(cells, np.ones((square_px, square_px))).astype(np.uint8)


def parse_board(text: str, source: object = "--board") -> Board:
    """Words in any order, so that ViSP's notes read too. Raises BadInput, naming `source`."""

    def refuse(problem: str) -> BadInput:
        return BadInput(f"{source}: {problem}; describe the board like {_EXAMPLES}")

    text = text.lower().replace("×", "x")
    if text.strip() == "charuco":
        return Board()
    family = found[0] if (found := _FAMILY.search(text)) else None
    rest = _FAMILY.sub(" ", text)
    grid = re.search(r"(\d{1,6})\s*x\s*(\d{1,6})", rest)
    lengths_m = [float(number.replace(",", ".")) * _UNITS_M[unit] for number, unit in _LENGTH.findall(rest)]
    kind = re.search(r"charuco|chess|checker|tag|aruco|marker", text)
    if not kind:
        raise refuse(f"{text.strip()!r:.40} names no kind of board")
    if not lengths_m:
        raise refuse("the side of a square, with its unit, is missing")
    if not _PLAUSIBLE_M[0] <= (square_m := lengths_m[0]) <= _PLAUSIBLE_M[1]:
        raise refuse(f"no board has squares of {1000 * square_m:g} mm")

    if "charuco" not in text and kind[0] not in ("chess", "checker"):
        if not (family := family or ("36h11" if "tag" in text else None)):
            raise refuse("the marker's dictionary, such as 4x4_50, is missing")
        marker_id = int(found[1]) if (found := re.search(r"\bid\W*(\d{1,9})", rest)) else None
        board = Board("marker", 1, 1, square_m, square_m, family, marker_id)
        needed = (marker_id or 0) + 1
    elif not grid or not all(3 <= int(count) <= _MOST_SQUARES for count in grid.groups()):
        raise refuse(f"the columns and rows, each from 3 to {_MOST_SQUARES}, are missing")
    elif "charuco" in text:
        marker_m = lengths_m[1] if lengths_m[1:] else _MARKER_SHARE * square_m
        if not 0.2 * square_m < marker_m < square_m:
            raise refuse("a marker must be somewhat smaller than its square, which comes first")
        columns, rows = int(grid[1]), int(grid[2])
        board = Board(
            "charuco", columns, rows, square_m, marker_m, family or "4x4_50", None, "legacy" in text
        )
        needed = columns * rows // 2
    else:
        return Board("chessboard", int(grid[1]), int(grid[2]), square_m)
    if needed > (count := len(board.dictionary.bytesList)):
        raise refuse(f"the dictionary {board.family} has only {count} markers")
    return board
