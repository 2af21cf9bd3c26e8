"""Measures sampled motion against limits on speed, acceleration and jerk."""

from dataclasses import dataclass

import numpy as np

from play_core.geometry.poses import Array, position_of, transform
from play_core.motion.kinematics import Kinematics
from play_core.motion.settings import SafetySettings

PERIOD_S = 0.01
"""The time between joint targets."""

_RATES = (("speed", "/s"), ("acceleration", "/s²"), ("jerk", "/s³"))


@dataclass(frozen=True)
class Excess:
    """A rate above its limit, which slowing the motion by the factor `stretch` would cure."""

    stretch: float
    row: int
    what: str
    limit: str

    def reason(self, time_s: float) -> str:
        return f"{self.what} at {time_s:.2f} s; the limit is {self.limit}"


class RateLimits:
    """The robot's limits times the rig's shares.

    Attributes:
        bounds: Rows of speed, acceleration and jerk. Columns of each joint, then the hand's translation
            and its rotation.
    """

    def __init__(self, kinematics: Kinematics, safety: SafetySettings, acceleration_share: float) -> None:
        limits = kinematics.limits
        self._kinematics = kinematics
        self._near_speed_m_s = safety.near_speed_m_s
        self._names = [*kinematics.joint_names, "the hand", "the hand"]
        self._units = [*["rad"] * len(kinematics.joint_names), "m", "rad"]
        self.bounds = np.array(
            [
                [*limits.velocity_rad_s, limits.tcp_velocity_m_s, limits.tcp_velocity_rad_s],
                [*limits.acceleration_rad_s2, limits.tcp_acceleration_m_s2, limits.tcp_acceleration_rad_s2],
                [*limits.jerk_rad_s3, limits.tcp_jerk_m_s3, limits.tcp_jerk_rad_s3],
            ]
        ) * [[safety.velocity_share], [acceleration_share], [safety.jerk_share]]
        self.bounds[0, -2] = min(self.bounds[0, -2], safety.max_speed_m_s)

    def worst(
        self, positions_rad: Array, near: Array | None = None, corners_m: Array | None = None
    ) -> Excess | None:
        """The worst excess in joint targets a period apart, if there is one. NaN is an endless excess.

        In the rows that `near` marks, the speed near surfaces applies to the hand's `corners_m`.
        """
        poses = self._kinematics.tcp_pose(positions_rad)
        rates = np.hstack(
            [np.diff(positions_rad, axis=0), np.diff(position_of(poses), axis=0), turns_rad(poses)]
        )
        found = []
        for order, (name, per) in enumerate(_RATES):
            rates = (np.diff(rates, axis=0) if order else rates) / PERIOD_S
            hand = np.linalg.norm(rates[:, -6:].reshape(-1, 2, 3), axis=2)
            sizes = np.hstack([np.abs(rates[:, :-6]), hand])
            ratios = np.nan_to_num(sizes / self.bounds[order], nan=np.inf, posinf=np.inf)
            if (ratios > 1).any():
                row, column = np.unravel_index(ratios.argmax(), ratios.shape)
                unit = self._units[column] + per
                what = f"{self._names[column]}'s {name} would be {sizes[row, column]:.3g} {unit}"
                stretch = ratios[row, column] ** (1 / (order + 1))
                found.append(Excess(stretch, int(row), what, f"{self.bounds[order, column]:.3g}"))
        if near is not None and corners_m is not None and near[1:].any():
            speeds_m_s = np.where(near[1:], travel_m(poses, corners_m) / PERIOD_S, 0)
            if speeds_m_s.max() > self._near_speed_m_s:
                what = f"the hand's speed near a surface would be {speeds_m_s.max():.3g} m/s"
                stretch = speeds_m_s.max() / self._near_speed_m_s
                found.append(Excess(stretch, int(speeds_m_s.argmax()), what, f"{self._near_speed_m_s:g}"))
        return max(found, key=lambda excess: excess.stretch, default=None)


def turns_rad(poses: Array) -> Array:
    """The base-frame rotation vector from each pose to the next, for turns below a right angle."""
    turns = poses[1:, :3, :3] @ poses[:-1, :3, :3].swapaxes(1, 2)
    sines = (turns[:, [2, 0, 1], [1, 2, 0]] - turns[:, [1, 2, 0], [2, 0, 1]]) / 2
    angles_rad = np.arcsin(np.minimum(np.linalg.norm(sines, axis=1, keepdims=True), 1))
    return np.asarray(sines / np.sinc(angles_rad / np.pi))


def travel_m(poses: Array, points_m: Array) -> Array:
    """How far the fastest of some points in a moving frame goes from each pose to the next."""
    steps_m = transform(np.diff(poses, axis=0), points_m)
    return np.asarray(np.sqrt(np.einsum("kni,kni->kn", steps_m, steps_m).max(axis=1)))


def at_rest(rows: Array) -> Array:
    """Rows with the first and the last held, so that differences count starting and stopping."""
    return np.concatenate([rows[[0, 0]], rows, rows[[-1, -1]]])
