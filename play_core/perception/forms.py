"""What form a thing has, whatever its size and proportions."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import cKDTree

from play_core.geometry.points import principal_yaw_rad, thin
from play_core.geometry.poses import Array, transform, turn_about
from play_core.perception.builds import Build
from play_core.perception.layout import Region

_POINTS = 500
_TURNS = 16
_LEAST_SIDE_M = 0.005
# A fruit is within a twentieth of its radius of an ellipsoid, and a can or a carton an eighth or more off.
_ROUNDED_SHARE = 0.08
_DEPTH_NOISE_M = 0.0022
_STALK_M = 0.008


def misshape(a: Build, b: Build, whole_m: Array | None = None) -> float:
    """The mean distance between the upper parts of two things, once each is scaled to a unit cube.

    Args:
        whole_m: The points of `a` with whatever sits on it, as a cap does on a bottle.
    """
    first = _unit_top(a.region.points_m if whole_m is None else whole_m, a, 0.0)
    # A square footprint has no long axis to go by.
    turned = (_unit_top(b.region.points_m, b, turn) for turn in np.arange(_TURNS) * 2 * np.pi / _TURNS)
    return min(float(first.query(one.data)[0].mean() + one.query(first.data)[0].mean()) / 2 for one in turned)


def stretch(a: Build, b: Build) -> float:
    """By what factor their proportions differ: 1 for a scaled copy."""
    scales = a.size_m.clip(min=_LEAST_SIDE_M) / b.size_m.clip(min=_LEAST_SIDE_M)
    return float(scales.max() / scales.min())


def is_rounded(thing: Build, body: Region) -> bool:
    """Whether its main part is an ellipsoid, as in fruit, with no more than a stalk on top."""
    if thing.is_hollow or thing.region.heights_m[1] - body.heights_m[1] > _STALK_M:
        return False
    points_m, sides_m = _boxed(body.points_m, principal_yaw_rad(body.points_m), thing.foot_m[2])
    radii_m = sides_m / 2

    def gaps_m(shares: Array) -> Array:
        rays_m = points_m - shares[:3] * radii_m
        scales = np.linalg.norm(rays_m / (shares[3:] * radii_m), axis=1).clip(min=1e-6)
        return np.asarray(np.linalg.norm(rays_m, axis=1) * (1 - 1 / scales))

    # Its centre and radii stay near those of its box, or a large ellipsoid would fit any one face.
    start, low, high = np.repeat([(0.0, 1.0), (-0.25, 0.75), (0.25, 1.1)], 3, axis=1)
    error_m = np.sqrt(np.mean(least_squares(gaps_m, start, bounds=(low, high), max_nfev=20).fun ** 2))
    return bool(error_m < max(_DEPTH_NOISE_M, _ROUNDED_SHARE * np.cbrt(radii_m.prod())))


def _unit_top(points_m: Array, build: Build, turn_rad: float) -> cKDTree:
    points = np.divide(*_boxed(points_m, build.yaw_rad + turn_rad, build.foot_m[2]))
    return cKDTree(points[points[:, 2] > min(-0.1, np.median(points[:, 2]) - 1e-9)])


def _boxed(points_m: Array, yaw_rad: float, foot_m: float) -> tuple[Array, Array]:
    """Some of the points, about the middle and along the sides of their box; and those sides."""
    points_m = transform(turn_about(np.zeros(3), -yaw_rad), thin(points_m, _POINTS))
    low_m, high_m = np.quantile(points_m, [0.005, 0.995], axis=0)
    low_m[2] = foot_m
    return points_m - (low_m + high_m) / 2, (high_m - low_m).clip(min=_LEAST_SIDE_M)
