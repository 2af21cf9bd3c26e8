"""A board as a PDF page, at true size."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from play_core.calibration.board import Board

_PAPERS_M = ((0.297, 0.210), (0.210, 0.297), (0.420, 0.297), (0.297, 0.420))
_MARGIN_M = 0.014
_RULER_MM = 100
_PIXELS_A_METRE = 16_000
_MOST_PIXELS = 8000


def board_pdf(board: Board) -> bytes:
    """On A4 or A3 if it fits, or else a page of its own size, with a line to check the printer's scale by."""
    needed_m = board.size_m + 2 * max(_MARGIN_M, board.square_m / 4 * (board.kind == "marker"))
    paper_m = next((paper for paper in _PAPERS_M if (needed_m <= paper).all()), np.maximum(needed_m, 0.21))
    # The resolution is chosen to make a square, and a marker's cell, a whole number of pixels.
    cells = board.dictionary.markerSize + 2
    wanted = min(_PIXELS_A_METRE, _MOST_PIXELS / max(paper_m))
    square_px = 4 * cells * int(np.ceil(board.square_m * wanted / (4 * cells)))
    mm = square_px / board.square_m / 1000
    page = Image.new("1", (round(1000 * mm * paper_m[0]), round(1000 * mm * paper_m[1])), 1)
    pattern = Image.fromarray(board.pattern(square_px) > 127)
    page.paste(pattern, ((page.width - pattern.width) // 2, (page.height - pattern.height) // 2))

    draw, left, y = ImageDraw.Draw(page), 22 * mm, page.height - 7 * mm
    draw.line([(left, y), (left + _RULER_MM * mm, y)], width=round(0.2 * mm))
    for at in range(0, _RULER_MM + 1, 10):
        draw.line(
            [(left + at * mm, y), (left + at * mm, y - (1 if at % 50 else 2) * mm)], width=round(0.2 * mm)
        )
    text = f"{_RULER_MM} mm if printed at 100%.   {board}"
    draw.text((left + (_RULER_MM + 3) * mm, y), text, font=ImageFont.load_default(2.4 * mm), anchor="ls")
    page.save(pdf := io.BytesIO(), "PDF", resolution=25.4 * mm, title=str(board))
    return pdf.getvalue()
