"""Chooses frames that were taken together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from play_rigs.hardware.camera_feed import Feed, Frame

_SAME_S = 1e-4


class Shot(NamedTuple):
    color: Frame
    depth: Frame | None


def pairing_tolerance_s(color: Feed, depth: Feed, max_skew_s: float) -> float:
    """How far a colour frame's own depth may be from it. Any further, and it is a neighbour's."""
    if set(color.stamps_s()) & set(depth.stamps_s()):
        return _SAME_S
    return min(color.period_s / 2, depth.period_s / 2, max_skew_s)


def paired(colors: Sequence[Frame], depths: Sequence[Frame], tolerance_s: float) -> list[Shot]:
    """Each colour frame whose depth has come."""
    shots = []
    for color in colors if depths else ():
        gaps_s = [abs(depth.stamp_s - color.stamp_s) for depth in depths]
        if min(gaps_s) <= tolerance_s:
            shots.append(Shot(color, depths[gaps_s.index(min(gaps_s))]))
    return shots


def closest(shots: Mapping[str, Sequence[Shot]]) -> tuple[dict[str, Shot], float]:
    """A shot of each camera, such that the first and last are least far apart, and how far that is."""
    best: tuple[dict[str, Shot], float] = ({}, float("inf"))
    for start_s in sorted(shot.color.stamp_s for row in shots.values() for shot in row):
        later = {name: [shot for shot in row if shot.color.stamp_s >= start_s] for name, row in shots.items()}
        if not all(later.values()):
            break
        chosen = {name: min(row, key=lambda shot: shot.color.stamp_s) for name, row in later.items()}
        if (skew_s := max(shot.color.stamp_s for shot in chosen.values()) - start_s) <= best[1]:
            best = chosen, skew_s
    return best
