"""Finds the objects of an RGB-D demo in a scene that has only colour images.

Features and colour propose places, where rays from two cameras meet. An object is cut out of each
image there, and its points are moved and turned until their silhouettes fill those outlines.
"""

import numpy as np

from play_core.demos.contacts import contacts_of, name_of
from play_core.demos.demo import Demo
from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array, transform
from play_core.perception import registration
from play_core.perception.anchors import Anchor
from play_core.perception.backbone import Backbone
from play_core.perception.exemplar import Sighting
from play_core.perception.finding import Found
from play_core.perception.object_template import MIN_COLOUR_LIKENESS, ObjectTemplate, demo_outlines
from play_core.perception.relations import AtRegion, Follows, Grasp, Study
from play_core.perception.sightings import candidates_m
from play_core.perception.silhouette import RADIUS_PX, Outline, Shape, close_up, cut_out, widen
from play_core.perception.silhouette_fit import Fit, fit_outlines
from play_core.sensing import Observation, View

# Fewer points than this draw no silhouette.
_MIN_POINTS = 20
# Right poses leave a misfit under 0.35, even partly hidden; other shapes leave about 0.5.
_MAX_MISFIT = 0.38
_MAX_MARGIN_PX = RADIUS_PX / 8


def anchors_in_colour(demo: Demo, study: Study, scene: Observation, backbone: Backbone) -> tuple[Anchor, ...]:
    """For a scene without depth, in which a surface is taken to be where the demo had it, and clear."""
    first, anchors = demo.first(), []
    for number, relation in enumerate(study.relations):
        if not isinstance(relation, Grasp | AtRegion):
            anchors.append(Anchor(follows=relation.contact) if isinstance(relation, Follows) else Anchor())
            continue
        exemplar = relation.exemplars[0]
        try:
            motion, chance = locate_without_depth(backbone, first, exemplar.region.points_m, scene)
        except AnchorNotFound as error:
            raise AnchorNotFound(
                f"{name_of(contacts_of(demo.waypoints, study.visits), number)}: {error}"
            ) from None
        motions = Found(Sighting(exemplar.region, exemplar, chance), registration.Fit(motion, 0.0)).motions
        load_m = transform(motion, relation.load_m) if isinstance(relation, Grasp) else np.empty((0, 3))
        anchors.append(Anchor(motions, chance, load_m))
    return tuple(anchors)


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
    template = ObjectTemplate(backbone, demo_outlines(demo_observation, shape))
    views = sorted(scene.views.values(), key=lambda view: view.digest)

    sighted = []
    for centre_m in candidates_m(template, shape.radius_m, views):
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
    likely = at_any_yaw & (template.palette.match(crop.rgb) > MIN_COLOUR_LIKENESS)
    outline = Outline(crop, cut_out(crop.rgb, likely, widen(at_any_yaw, RADIUS_PX / 3)))
    likeness = template.recognise(outline)
    return (outline, likeness) if likeness else None


def _cut_again(shape: Shape, outline: Outline, fit: Fit) -> Outline:
    """Cut from the fitted silhouette, which adds the object's shaded side and drops its shadow."""
    drawn = shape.draw(outline.view.camera, shape.pose(fit.centre_m, fit.yaw_rad))
    mask = cut_out(outline.view.rgb, drawn, widen(drawn, RADIUS_PX / 6))
    return Outline(outline.view, mask) if mask.any() else outline
