"""Finds an object of an RGB-D demo in a scene that has only colour images.

Features and colour propose places, where rays from two cameras meet. The object is cut out of each
image there, and its points are moved and turned until their silhouettes fill those outlines.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, product

import numpy as np
from scipy import ndimage

from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array
from play_core.geometry.triangulation import triangulate
from play_core.perception.backbone import Backbone
from play_core.perception.feature_map import rescale
from play_core.perception.object_template import ObjectTemplate
from play_core.perception.silhouette import RADIUS_PX, Outline, Shape, close_up, cut_out, widen
from play_core.perception.silhouette_fit import Fit, fit_outlines
from play_core.sensing import Observation, View

# Fewer points than this draw no silhouette.
_MIN_POINTS = 20
_SIGHTINGS_PER_VIEW = 4
_CANDIDATES = 3
# A region ends where its score has fallen to this share of its peak's height above the usual score.
_REGION_LEVEL = 0.6
# Rays that miss by the object's radius lose this much score.
_MISS_COST = 0.1
# The same object from another side scores 0.7 or more in both; most other things fail one.
_MIN_FEATURE_LIKENESS = 0.62
_MIN_COLOUR_LIKENESS = 0.6
# Right poses leave a misfit under 0.35, even partly hidden; other shapes leave about 0.5.
_MAX_MISFIT = 0.38
_MAX_MARGIN_PX = RADIUS_PX / 8


def locate_without_depth(
    backbone: Backbone, demo_observation: Observation, points_m: Array, scene: Observation
) -> tuple[Array, float]:
    """`scene_from_demo` (4, 4) for the object whose demo surface is `points_m` (M, 3), and a confidence.

    The object may have moved in any direction and turned about the vertical. Where its symmetry leaves
    the yaw open, the least turn is given. Cameras need not be the demo's. Raises AnchorNotFound unless two
    of them see something of its look, shape and size, and show which way it faces where that matters.
    """
    if len(scene.views) < 2:
        raise AnchorNotFound(f"a scene without depth needs two cameras, not {len(scene.views)}")
    shape = Shape(np.unique(points_m[np.isfinite(points_m).all(axis=1)], axis=0))
    if len(shape.points_m) < _MIN_POINTS:
        raise AnchorNotFound(f"the demo shows too little of the object: {len(shape.points_m)} points")
    template = ObjectTemplate(backbone, demo_observation, shape)
    views = sorted(scene.views.values(), key=lambda view: view.digest)

    sighted = []
    for centre_m in _candidates_m(template, shape, views):
        seen = [found for view in views if (found := _recognise(template, shape, view, centre_m))]
        if len(seen) >= 2:
            outlines, likenesses = zip(*seen, strict=True)
            sighted.append((float(np.mean(likenesses)), outlines, centre_m))
    if not sighted:
        raise AnchorNotFound("no two cameras see anything like the object in one place")

    for likeness, outlines, centre_m in sorted(sighted, key=lambda candidate: -candidate[0]):
        rough = fit_outlines(shape, outlines, centre_m)
        if _fits(rough):
            recut = [_cut_again(shape, outline, rough) for outline in outlines]
            fit = fit_outlines(shape, recut, rough.centre_m)
            if _fits(fit) and fit.is_ambiguous:
                raise AnchorNotFound("the object's outlines do not show which way it faces")
            if _fits(fit):
                return shape.pose(fit.centre_m, fit.yaw_rad), float(np.sqrt(likeness * (1 - fit.misfit)))
    raise AnchorNotFound("what looks most like the object has another shape or size, or the views disagree")


def _fits(fit: Fit) -> bool:
    return fit.misfit <= _MAX_MISFIT and abs(fit.margin_px) <= _MAX_MARGIN_PX


def _recognise(
    template: ObjectTemplate, shape: Shape, view: View, centre_m: Array
) -> tuple[Outline, float] | None:
    """The outline of what a view shows at a place, and its likeness, if it looks like the object."""
    crop = close_up(view, centre_m, shape.radius_m)
    if crop is None:
        return None
    yaws_rad = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    at_any_yaw = np.any([shape.draw(crop.camera, shape.pose(centre_m, yaw)) for yaw in yaws_rad], axis=0)
    likely = at_any_yaw & (template.colour_match(crop.rgb) > _MIN_COLOUR_LIKENESS)
    outline = Outline(crop, cut_out(crop.rgb, likely, widen(at_any_yaw, RADIUS_PX / 3)))
    if not outline.mask.any():
        return None
    features, colour = template.likeness(outline)
    if not (features >= _MIN_FEATURE_LIKENESS and colour >= _MIN_COLOUR_LIKENESS):
        return None
    return outline, features * colour


def _cut_again(shape: Shape, outline: Outline, fit: Fit) -> Outline:
    """Cut from the fitted silhouette, which adds the object's shaded side and drops its shadow."""
    drawn = shape.draw(outline.view.camera, shape.pose(fit.centre_m, fit.yaw_rad))
    mask = cut_out(outline.view.rgb, drawn, widen(drawn, RADIUS_PX / 6))
    return Outline(outline.view, mask) if mask.any() else outline


def _candidates_m(template: ObjectTemplate, shape: Shape, views: Sequence[View]) -> list[Array]:
    """The few best places where rays to something like the object meet."""
    sightings = [_sightings(template, view) for view in views]
    meetings = []
    for first, second in combinations(sightings, 2):
        for pair in product(first, second):
            origins_m, rays, scores = map(np.array, zip(*pair, strict=True))
            with suppress(AnchorNotFound):
                meeting = triangulate(origins_m, rays, shape.radius_m)
                meetings.append(
                    (scores.mean() - _MISS_COST * meeting.miss_m / shape.radius_m, meeting.point_m)
                )
    places_m: list[Array] = []
    for _, point_m in sorted(meetings, key=lambda meeting: -meeting[0]):
        if all(np.linalg.norm(point_m - place_m) > shape.radius_m / 2 for place_m in places_m):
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
