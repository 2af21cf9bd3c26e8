import re

import cv2
import numpy as np
import pytest
from calibration.calibration_world import CHARUCO, CHESSBOARD, LENS, TAG, make_world, photograph
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from play_core.calibration.board import Board, parse_board
from play_core.calibration.detection import find_board
from play_core.calibration.printing import board_pdf
from play_core.errors import BadInput
from play_core.geometry.lens import Lens
from play_core.geometry.poses import angle_between, position_of, transform

SEEN = make_world(0, True, count=2, range_m=(0.5, 0.6)).camera_from_board


@pytest.mark.parametrize(
    ("text", "board"),
    [
        ("charuco", Board()),
        ("ChArUco 7×5 3,6 cm", Board()),
        (
            "charuco 4x4 40mm 20mm DICT_5X5_100 legacy",
            Board("charuco", 4, 4, 0.04, 0.02, "5x5_100", None, True),
        ),
        ("Chessboard\n9 x 6\nsquare size: 0.0236 m", Board("chessboard", 9, 6, 0.0236)),
        ("36h11 Ariltag\nsize: 0.048 m", Board("marker", 1, 1, 0.048, 0.048, "36h11")),
        ("aruco 6x6_250 2in id 23", Board("marker", 1, 1, 0.0508, 0.0508, "6x6_250", 23)),
    ],
)
def test_reads_a_description_and_its_own(text, board):
    assert str(parse_board(text)) == str(board) == str(parse_board(str(board)))


WORDS = (
    "charuco chessboard aruco tag 7x5 0x0 99x99 4x4_50 36h11 mip_36h12 aruco_original 36mm 0m 5cm 36 id 999"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6))
def test_any_description_is_a_board_that_can_be_drawn_or_bad_input(words):
    try:
        board = parse_board(" ".join(words))
    except BadInput as error:
        assert str(error).startswith("--board: ")  # noqa: PT017
    else:
        assert board.pattern(24).shape == (24 * board.squares[1], 24 * board.squares[0])


@pytest.mark.parametrize(
    "board", [CHARUCO, CHESSBOARD, TAG, parse_board("aruco 5x5_100 100mm id 7")], ids=str
)
def test_finds_each_kind_of_board_without_bias(board):
    for true in SEEN:
        readings = find_board(photograph(board, true), board, LENS)
        best = min(readings, key=lambda one: angle_between(one.camera_from_board, true))
        misses_px = best.pixels - LENS.project(transform(true, best.points_m))
        assert np.sqrt(np.mean(misses_px**2)) < 0.15
        assert np.abs(misses_px.mean(axis=0)).max() < 0.06
        assert position_of(best.camera_from_board) == pytest.approx(position_of(true), abs=0.001)


def test_finds_a_half_hidden_charuco_board_and_no_other_board():
    picture = photograph(CHARUCO, SEEN[0])
    picture[:, : int(LENS.project(position_of(SEEN[0]))[0]) - 30] = 90
    reading = find_board(picture, CHARUCO, LENS)[0]
    assert 8 <= len(reading.pixels) < 24
    assert position_of(reading.camera_from_board) == pytest.approx(position_of(SEEN[0]), abs=0.002)
    assert not find_board(picture, TAG, LENS)
    assert not find_board(picture, parse_board("aruco 4x4_50 27mm"), LENS), "which of many markers?"


def test_the_printed_board_and_its_ruler_are_true_to_size_on_a4(monkeypatch):
    pages, save = [], Image.Image.save
    monkeypatch.setattr(Image.Image, "save", lambda page, *a, **k: (pages.append(page), save(page, *a, **k)))
    box = re.search(rb"/MediaBox \[ *0 0 ([\d.]+) ([\d.]+)", board_pdf(CHARUCO))
    paper_mm = np.array(box.groups(), float) * 25.4 / 72
    assert paper_mm == pytest.approx([297, 210], abs=0.1)
    page = np.array(pages[0].convert("L"))
    small = cv2.resize(page, (891, 630), interpolation=cv2.INTER_AREA)
    lens = Lens.pinhole(891, 630, np.array([[900, 0, 445], [0, 900, 314.5], [0, 0, 1]]))
    reading = find_board(np.dstack([small] * 3), CHARUCO, lens)[0]
    assert np.ptp(reading.pixels, axis=0) * paper_mm / (891, 630) == pytest.approx([180, 108], abs=0.1)
    ticks = np.flatnonzero(
        page[round(len(page) * (210 - 7.7) / 210), : round(page.shape[1] * 124 / 297)] == 0
    )
    assert np.ptp(ticks) * paper_mm[0] / page.shape[1] == pytest.approx(100.2, abs=0.2)
