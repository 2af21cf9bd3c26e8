"""Where a scene without depth may have an object: where rays to what looks like it meet."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, product

import numpy as np
from scipy import ndimage

from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array
from play_core.geometry.triangulation import triangulate
from play_core.perception.feature_map import rescale
from play_core.perception.object_template import ObjectTemplate
from play_core.perception.silhouette import widen
from play_core.sensing import View

_SIGHTINGS_PER_VIEW = 4
_CANDIDATES = 3
# A region ends where its score has fallen to this share of its peak's height above the usual score.
_REGION_LEVEL = 0.6
# Rays that miss by the object's radius lose this much score.
_MISS_COST = 0.1


def candidates_m(template: ObjectTemplate, radius_m: float, views: Sequence[View]) -> list[Array]:
    """The few best places where rays to something like the object meet."""
    sightings = [_sightings(template, view) for view in views]
    meetings = []
    for first, second in combinations(sightings, 2):
        for pair in product(first, second):
            origins_m, rays, scores = map(np.array, zip(*pair, strict=True))
            with suppress(AnchorNotFound):
                meeting = triangulate(origins_m, rays, radius_m)
                meetings.append((scores.mean() - _MISS_COST * meeting.miss_m / radius_m, meeting.point_m))
    places_m: list[Array] = []
    for _, point_m in sorted(meetings, key=lambda meeting: -meeting[0]):
        if all(np.linalg.norm(point_m - place_m) > radius_m / 2 for place_m in places_m):
            places_m.append(point_m)
    return places_m[:_CANDIDATES]


def _sightings(template: ObjectTemplate, view: View) -> list[tuple[Array, Array, float]]:
    """The origin, direction and score of a ray through each region that looks most like the object."""
    scores = template.search(view)
    usual = float(np.median(scores))
    taken = np.zeros(scores.shape, bool)
    sightings = []
    for _ in range(_SIGHTINGS_PER_VIEW):
        peak = np.unravel_index(np.argmax(np.where(taken, -1, scores)), scores.shape)
        height = scores - (usual + _REGION_LEVEL * (scores[peak] - usual))
        parts, _ = ndimage.label((height > 0) & ~taken)
        if not parts[peak]:
            break
        region = parts == parts[peak]
        middle_xy = np.array(ndimage.center_of_mass(height * region)[::-1])
        pixel = rescale(middle_xy, scores.shape[::-1], (view.camera.width, view.camera.height))
        sightings.append((view.camera.position_m, view.camera.rays(pixel), float(scores[peak])))
        taken |= widen(region, 3)
    return sightings
