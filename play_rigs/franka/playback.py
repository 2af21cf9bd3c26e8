"""Plays a path's rows as a uniform cubic B-spline, a tick at a time, and brakes along it.

Between rows i and i + 1 the spline depends on rows i - 1 to i + 2 only, with the first and last row repeated
beyond the ends. So it leaves the first row, from rest, at place -1, and comes to rest on the last row one
place after it.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import floor, sqrt

from play_rigs.franka.bounds import JOINTS, TICK_S, Bounds

_BRAKING_SHARE = 0.8
_BRAKING_JERK_SHARE = 0.3
_FADE_RAD_S2 = 0.5
# The peak of the second derivative of 10x³ - 15x⁴ + 6x⁵.
_FADE_PEAK = 5.78
_SHORTEST_FADE_S = 0.03
_CREEPING_RAD_S = 0.01


class Playback:
    """`rows` holds the targets one row after another. The motion begins exactly at `start_rad`.

    Attributes:
        positions_rad: The sample at this tick. The velocities and accelerations are its backward
            differences, which is how the robot takes them.
    """

    def __init__(
        self, rows: Sequence[float], period_s: float, start_rad: Sequence[float], bounds: Sequence[Bounds]
    ) -> None:
        self._rows = rows
        self._last_row = len(rows) // JOINTS - 1
        self._period_s = period_s
        self._bounds = bounds
        self._offsets_rad = [start_rad[joint] - rows[joint] for joint in range(JOINTS)]
        fade_s = sqrt(_FADE_PEAK * max(map(abs, self._offsets_rad)) / _FADE_RAD_S2)
        self._fade_rows = max(fade_s, _SHORTEST_FADE_S) / period_s
        self._place = -1.0
        self._pace = 1.0
        self._slowing_per_s = 0.0
        self._segment = -2
        self._cubics: list[tuple[float, float, float, float]] = []
        self.is_braking = False
        self.positions_rad = list(start_rad)
        self.velocities_rad_s = [0.0] * JOINTS
        self.accelerations_rad_s2 = [0.0] * JOINTS

    @property
    def row(self) -> float:
        return min(max(self._place, 0.0), self._last_row)

    @property
    def is_over(self) -> bool:
        return self._pace == 0 or self._place >= max(self._last_row + 1, self._fade_rows - 1)

    def switch(self, rows: Sequence[float], shared_rows: int) -> bool:
        """Go on with rows that begin as the present ones do, unless a row that differs is already in use."""
        if self.is_braking or self.is_over or floor(self._place) + 2 >= shared_rows:
            return False
        self._rows, self._last_row = rows, len(rows) // JOINTS - 1
        return True

    def advance(self) -> None:
        if self.is_braking and self._pace:
            self._slow_down()
        self._place += self._pace * TICK_S / self._period_s
        x = self._enter_segment()
        positions = [a + x * (b + x * (c + x * d)) for a, b, c, d in self._cubics]
        if (faded := (self._place + 1) / self._fade_rows) < 1:
            left = 1 - faded**3 * (10 + faded * (6 * faded - 15))
            positions = [positions[joint] + left * self._offsets_rad[joint] for joint in range(JOINTS)]
        velocities = _differences(positions, self.positions_rad)
        self.accelerations_rad_s2 = _differences(velocities, self.velocities_rad_s)
        self.positions_rad, self.velocities_rad_s = positions, velocities

    def _enter_segment(self) -> float:
        """How far the place is through its segment, whose polynomials are then in `_cubics`."""
        segment = floor(self._place)
        if segment != self._segment:
            self._segment, self._cubics = segment, []
            starts = [JOINTS * min(max(segment + step, 0), self._last_row) for step in (-1, 0, 1, 2)]
            for joint in range(JOINTS):
                p, q, r, s = [self._rows[start + joint] for start in starts]
                bend = (p - q) + (r - q)
                self._cubics.append((q + bend / 6, (r - p) / 2, bend / 2, ((s - p) + 3 * (q - r)) / 6))
        return self._place - segment

    def _slow_down(self) -> None:
        """Lower the pace as fast as every joint allows, given what the path itself asks of it.

        With q' and q'' taken at full pace, a joint's acceleration is q''·pace² - q'·slowing.
        """
        x = self._enter_segment()
        most_per_s = easing_per_s2 = float("inf")
        faded = min((self._place + 1) / self._fade_rows, 1.0)
        fading_per_s = -30 * (faded * (1 - faded)) ** 2 / (self._fade_rows * self._period_s)
        for joint, (_, b, c, d) in enumerate(self._cubics):
            bounds = self._bounds[joint]
            velocity = (b + x * (2 * c + 3 * x * d)) / self._period_s + fading_per_s * self._offsets_rad[
                joint
            ]
            own = (2 * c + 6 * x * d) * (self._pace / self._period_s) ** 2
            room = _BRAKING_SHARE * bounds.acceleration_rad_s2 + (own if velocity > 0 else -own)
            speed = max(abs(velocity), _CREEPING_RAD_S)
            most_per_s = min(most_per_s, max(room, 0.0) / speed)
            easing_per_s2 = min(easing_per_s2, _BRAKING_JERK_SHARE * bounds.jerk_rad_s3 / speed)
        # The last term eases the deceleration out, so that it ends when the pace does.
        step_per_s = easing_per_s2 * TICK_S
        ending_per_s = sqrt(step_per_s**2 / 4 + 2 * easing_per_s2 * self._pace) - step_per_s / 2
        self._slowing_per_s = min(most_per_s, self._slowing_per_s + step_per_s, ending_per_s)
        if self._pace <= min(step_per_s, most_per_s) * TICK_S:
            self._pace = 0.0
        else:
            self._pace = max(self._pace - self._slowing_per_s * TICK_S, 0.0)


def _differences(now: Sequence[float], before: Sequence[float]) -> list[float]:
    return [(now[joint] - before[joint]) / TICK_S for joint in range(JOINTS)]
