"""Chooses frames that were taken together."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from play_rigs.hardware.camera_feed import Feed, Frame

_SAME_S = 1e-4
_CANDIDATES = 32
"""Frames that wait for those of a slower camera: a second's worth at 30 Hz."""


class Shot(NamedTuple):
    color: Frame
    depth: Frame | None


class FreshFrames:
    """A feed's sound frames that were both taken after `asked_s`, in Unix time, and came after `began_s`."""

    def __init__(self, feed: Feed, asked_s: float, began_s: float) -> None:
        self.feed = feed
        self.frames: deque[Frame] = deque(maxlen=_CANDIDATES)
        self._asked_s, self._seen_s = asked_s, began_s

    def gather(self) -> str | None:
        """Take in what has come since. Returns the feed's fault, if that has lasted."""
        new = [frame for frame in self.feed.frames() if frame.arrival_s > self._seen_s]
        if not new:
            return None
        self._seen_s = new[-1].arrival_s
        self.frames.extend(frame for frame in new if not frame.fault and frame.stamp_s >= self._asked_s)
        return new[-1].fault if self.feed.is_broken else None


def paired(colors: FreshFrames, depths: FreshFrames, max_skew_s: float) -> list[Shot]:
    """Each colour frame whose own depth has come. Where that was lost, a neighbour's will not do."""
    if set(colors.feed.stamps_s()) & set(depths.feed.stamps_s()):
        tolerance_s = _SAME_S
    else:
        tolerance_s = min(colors.feed.period_s / 2, depths.feed.period_s / 2, max_skew_s)
    shots = []
    for color in colors.frames if depths.frames else ():
        gaps_s = [abs(depth.stamp_s - color.stamp_s) for depth in depths.frames]
        if min(gaps_s) <= tolerance_s:
            shots.append(Shot(color, depths.frames[gaps_s.index(min(gaps_s))]))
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
