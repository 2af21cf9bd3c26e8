"""What the solver takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from play_core.calibration.board import Board
from play_core.calibration.detection import Sighting, sightings_of
from play_core.calibration.refinement import POSES, Fit, Model
from play_core.errors import BadInput
from play_core.geometry.poses import Array, angle_between, transform


class Refused(BadInput):
    """The captures do not determine a calibration, or contradict one another."""


@dataclass(frozen=True, eq=False)
class Capture:
    """The hand's pose, and the readings of the picture taken there: none if the board was not found."""

    name: str
    base_from_hand: Array
    readings: Sequence[Sighting]


@dataclass(frozen=True, eq=False)
class Residual:
    """How far one capture's corners are from where a model puts them, as root mean squares."""

    seen_px: Array
    expected_px: Array
    px: float
    mm: float


@dataclass(frozen=True, eq=False)
class Solution:
    """`residuals` has each capture that shows the board; `held_out` each used one, under a fit without it."""

    fit: Fit
    lens_refined: bool
    residuals: dict[str, Residual]
    held_out: dict[str, Residual]
    warnings: list[str]

    @property
    def uncertainty(self) -> tuple[float, float]:
        """The camera's expected error, in metres and radians."""
        return self.fit.deviation(POSES[:3]), self.fit.deviation(POSES[3:6])


def residual(model: Model, capture: Capture, board: Board) -> Residual:
    """The millimetres are between the model's corners and those that the picture alone gives."""
    expected = model.camera_from_board(capture.base_from_hand)

    def nearest(readings: Sequence[Sighting]) -> Sighting:
        return min(readings, key=lambda one: float(angle_between(one.camera_from_board, expected)))

    seen = nearest(capture.readings)
    seen = nearest(sightings_of(seen.points_m, seen.pixels, board, model.lens) or [seen])
    expected_m = transform(expected, model.scale * seen.points_m)
    expected_px = model.lens.project(expected_m)
    misses = (
        expected_px - seen.pixels,
        expected_m - model.scale * transform(seen.camera_from_board, seen.points_m),
    )
    px, metres = (float(np.sqrt(np.square(miss).sum(axis=1).mean())) for miss in misses)
    return Residual(seen.pixels, expected_px, px, 1000 * metres)


def poses_of(captures: Sequence[Capture]) -> Array:
    return np.reshape([capture.base_from_hand for capture in captures], (-1, 4, 4))


def sightings_in(captures: Sequence[Capture]) -> list[Sighting]:
    return [capture.readings[0] for capture in captures]
