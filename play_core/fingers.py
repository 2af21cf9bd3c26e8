"""How a gripper's joint, which may slide or turn and may run either way, relates to its opening."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator

Pairs = tuple[tuple[float, float], ...]


def _check(travel: Pairs) -> Pairs:
    steps = np.diff(np.reshape(travel, (-1, 2)), axis=0)
    is_one_way = (steps[:, 0] > 0).all() or (steps[:, 0] < 0).all()
    if len(travel) < 2 or travel[0][1] != 0 or not (is_one_way and (steps[:, 1] > 0).all()):
        raise ValueError(
            "must be [joint position, opening in metres] pairs from closed to open, "
            "such as [[0.8, 0], [0, 0.085]]"
        )
    return travel


Travel = Annotated[Pairs, AfterValidator(_check)]
"""(The joint's position, the opening in metres), from closed to open, with straight lines in between."""


def width_at_m(travel: Pairs, position: float) -> float:
    positions, widths_m = np.transpose(sorted(travel))
    return float(np.interp(position, positions, widths_m))


def position_at(travel: Pairs, width_m: float) -> float:
    positions, widths_m = np.transpose(travel)
    return float(np.interp(width_m, widths_m, positions))
