"""Turns a playback into commands that the robot accepts, whatever packets it has missed.

The robot fills a gap by keeping its acceleration, and then takes differences against what it filled in. Going
straight back to the path would be a jerk that grows with the cube of the gap: five lost packets are enough
for a reflex. So each command continues from the robot's own last target, and steers back to the path.
"""

from __future__ import annotations

from collections.abc import Sequence

from play_rigs.franka.bounds import TICK_S, Bounds
from play_rigs.franka.playback import Playback

# All three poles of the way back to the path.
_RETURN_PER_S = 40.0
# The robot reports its targets as 32-bit floats, and these leave room for what that hides.
_ROUNDING = 2.0**-24
_SPEED_SHARE, _ACCELERATION_SHARE, _JERK_SHARE = 0.995, 0.95, 0.8
_OPENING_TICKS = 4
_STILL_RAD_S, _STILL_RAD_S2 = 2e-4, 0.02


class Follower:
    """No command is outside the bounds, even if the playback is.

    Attributes:
        command_rad: The latest command.
        offset_rad: How far the robot's target last was from the playback, at the worst joint.
        is_still: Whether the latest command is one on which a motion may end.
    """

    def __init__(self, playback: Playback, bounds: Sequence[Bounds]) -> None:
        self._playback = playback
        self._bounds = bounds
        self._opening_ticks = _OPENING_TICKS
        self.command_rad = playback.positions_rad
        self.offset_rad = 0.0
        self.is_still = False

    def command(
        self,
        ticks: int,
        targets_rad: Sequence[float],
        targets_rad_s: Sequence[float],
        targets_rad_s2: Sequence[float],
    ) -> list[float]:
        """The answer to a state that came `ticks` after the last, with its q_d, dq_d and ddq_d."""
        playback, sent_rad = self._playback, self.command_rad
        exact_rad = [
            sent_rad[joint] if abs(sent_rad[joint] - target) <= _ROUNDING * abs(target) else target
            for joint, target in enumerate(targets_rad)
        ]
        # The first command is a rounded q_d. Repeating it lets that step pass out of the robot's differences.
        if self._opening_ticks and exact_rad == sent_rad:
            self._opening_ticks -= 1
            return sent_rad
        self._opening_ticks = 0
        for _ in range(ticks - 1):
            playback.advance()
        path_rad, path_rad_s = playback.positions_rad, playback.velocities_rad_s
        path_rad_s2 = playback.accelerations_rad_s2
        playback.advance()

        self.command_rad, self.offset_rad, self.is_still = [], 0.0, True
        for joint, bounds in enumerate(self._bounds):
            position, velocity, acceleration = exact_rad[joint], targets_rad_s[joint], targets_rad_s2[joint]
            offset, drift = position - path_rad[joint], velocity - path_rad_s[joint]
            excess = acceleration - path_rad_s2[joint]
            returning = _RETURN_PER_S * (3 * excess + _RETURN_PER_S * (3 * drift + _RETURN_PER_S * offset))
            wanted = playback.accelerations_rad_s2[joint] + excess - returning * TICK_S
            acceleration = _limited(wanted, position, velocity, acceleration, bounds)
            velocity += acceleration * TICK_S
            self.command_rad.append(position + velocity * TICK_S)
            self.offset_rad = max(self.offset_rad, abs(offset))
            if abs(velocity) > _STILL_RAD_S or abs(acceleration) > _STILL_RAD_S2:
                self.is_still = False
        return self.command_rad


def _limited(wanted: float, position: float, velocity: float, acceleration: float, bounds: Bounds) -> float:
    """The nearest acceleration within the limits that leaves time to ease off before the speed limit."""
    most = _ACCELERATION_SHARE * bounds.acceleration_rad_s2
    step = _JERK_SHARE * bounds.jerk_rad_s3 * TICK_S
    easing_per_s = step / most / TICK_S
    # Looking ahead follows a limit that shrinks as the joint goes.
    ahead = position + 2 * velocity / easing_per_s
    if velocity >= 0:
        wanted = min(
            wanted,
            easing_per_s * (_SPEED_SHARE * bounds.speed_within(bounds.upper_stop_rad - ahead) - velocity),
        )
    else:
        wanted = max(
            wanted,
            -easing_per_s * (_SPEED_SHARE * bounds.speed_within(ahead - bounds.lower_stop_rad) + velocity),
        )
    return min(max(wanted, -most, acceleration - step), most, acceleration + step)
