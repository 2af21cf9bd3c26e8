"""Where the rays of several cameras meet."""

from dataclasses import dataclass

import numpy as np

from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array

# At 2°, a pixel of error in a 600 px focal length already moves a point a metre away by 5 cm.
_MIN_PARALLAX_RAD = float(np.radians(2.0))


@dataclass(frozen=True, eq=False)
class Intersection:
    """The point nearest to all rays. `miss_m` is twice its distance from the farthest: two rays' gap."""

    point_m: Array
    miss_m: float


def triangulate(origins_m: Array, directions: Array, max_miss_m: float) -> Intersection:
    """Intersect N rays, given by origins (N, 3) and directions (N, 3) of any length, in any order.

    Raises AnchorNotFound, with the reason, unless they fix one point in front of every camera.
    Each check is written so that NaN fails it.
    """
    if len(origins_m) < 2:
        raise AnchorNotFound(f"it takes two cameras to triangulate, not {len(origins_m)}")
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    if not (np.isfinite(origins_m).all() and np.isfinite(lengths).all() and (lengths > 0).all()):
        raise AnchorNotFound("a ray is not finite, or has no direction")
    units = directions / lengths

    # The sine, since rays that face each other fix a point no better than parallel ones.
    parallax_rad = np.arcsin(min(np.linalg.norm(np.cross(units[:, None], units), axis=-1).max(), 1.0))
    if not parallax_rad > _MIN_PARALLAX_RAD:
        raise AnchorNotFound(f"the rays are nearly parallel: {np.degrees(parallax_rad):.1f}° apart")

    across = np.eye(3) - units[:, :, None] * units[:, None, :]
    point_m = np.linalg.lstsq(across.sum(axis=0), np.einsum("nij,nj->i", across, origins_m), rcond=None)[0]
    offsets_m = point_m - origins_m
    # A micrometre, so that rounding cannot put the common origin of two rays in front of itself.
    if not (np.sum(offsets_m * units, axis=1) > 1e-6).all():
        raise AnchorNotFound("the rays meet behind a camera")

    miss_m = 2 * float(np.linalg.norm(np.cross(offsets_m, units), axis=1).max())
    if not miss_m <= max_miss_m:
        raise AnchorNotFound(
            f"the rays miss by {1000 * miss_m:.0f} mm; the limit is {1000 * max_miss_m:.0f} mm"
        )
    return Intersection(point_m, miss_m)
