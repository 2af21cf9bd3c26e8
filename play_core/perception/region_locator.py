"""Finds a demo's waypoints in a scene by the regions that they relate to."""

from dataclasses import replace

import numpy as np

from play_core.demos.demo import Demo
from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array, invert, make_pose, transform, turn_about
from play_core.perception.anchors import Anchor
from play_core.perception.backbone import Backbone
from play_core.perception.placement import place
from play_core.perception.registration import is_round, register
from play_core.perception.relations import Follows, Grasp, OnRegion, OnSurface, Relation
from play_core.perception.scene import Exemplar, Scene, Sighting
from play_core.perception.settings import PerceptionSettings
from play_core.perception.without_depth import locate_without_depth
from play_core.sensing import Observation

_MOST_LEAN_M = 0.015


def anchors_in_depth(
    demo: Demo, relations: list[Relation], scene: Scene, settings: PerceptionSettings
) -> tuple[Anchor, ...]:
    """Raises AnchorNotFound, naming the waypoint."""
    layout, poses = scene.layout, demo.waypoint_poses
    anchors: list[Anchor] = []
    grasped: set[int] = set()
    obstacles_m, standing = np.empty((0, 3)), np.ones(len(layout.cloud), bool)
    rise_m = 0.0
    for number, relation in enumerate(relations):
        try:
            match relation:
                case Follows():
                    anchor, rise_m = Anchor(follows=relation.waypoint), 0.0
                case Grasp():
                    sighting, anchor = _find(relation.exemplars, scene, grasped, settings)
                    grasped.add(sighting.region.core)
                    load = layout.load_of(sighting.region)
                    standing &= ~load
                    anchor = replace(anchor, load_m=layout.cloud.points_m[load])
                    rise_m = _grip_rise_m(sighting, scene, anchor.scene_from_demo[0])
                case OnRegion():
                    anchor = _find(relation.exemplars, scene, grasped, settings)[1]
                case OnSurface():
                    around_m = np.concatenate([layout.cloud.points_m[standing], obstacles_m])
                    anchor = Anchor(place(relation.placement, layout, around_m))
        except AnchorNotFound as error:
            raise AnchorNotFound(f"{_name(demo, number)}: {error}") from None
        if isinstance(relation, OnRegion | OnSurface):
            anchor = replace(anchor, scene_from_demo=make_pose([0.0, 0.0, rise_m]) @ anchor.scene_from_demo)
            grasp, release = (
                anchors[-1].scene_from_demo[0] @ poses[number - 1],
                anchor.scene_from_demo[0] @ poses[number],
            )
            obstacles_m = np.concatenate(
                [obstacles_m, transform(release @ invert(grasp), anchors[-1].load_m)]
            )
        anchors.append(anchor)
    return tuple(anchors)


def anchors_in_colour(
    demo: Demo, relations: list[Relation], scene: Observation, backbone: Backbone
) -> tuple[Anchor, ...]:
    """For a scene without depth, in which a surface is taken to be where the demo had it, and clear."""
    first = demo.first()
    anchors = []
    for number, relation in enumerate(relations):
        if isinstance(relation, Grasp | OnRegion):
            exemplar = relation.exemplars[0]
            try:
                motion, confidence = locate_without_depth(backbone, first, exemplar.region.points_m, scene)
            except AnchorNotFound as error:
                raise AnchorNotFound(f"{_name(demo, number)}: {error}") from None
            anchor = Anchor(_with_symmetries(motion, exemplar), confidence)
            anchors.append(
                replace(anchor, load_m=transform(motion, relation.load_m))
                if isinstance(relation, Grasp)
                else anchor
            )
        else:
            anchors.append(Anchor(follows=relation.waypoint) if isinstance(relation, Follows) else Anchor())
    return tuple(anchors)


def _find(
    exemplars: tuple[Exemplar, ...], scene: Scene, taken: set[int], settings: PerceptionSettings
) -> tuple[Sighting, Anchor]:
    sighting = scene.search(exemplars, taken)
    if sighting is None:
        raise AnchorNotFound("nothing of its size is in view")
    if not sighting.likeness >= settings.least_likeness:
        raise AnchorNotFound(
            "nothing in view looks like it "
            f"(likeness {sighting.likeness:.2f}, under {settings.least_likeness:g})"
        )
    exemplar = sighting.exemplar
    fit = register(exemplar.region, sighting.region, is_round=is_round(exemplar.symmetries))
    if not fit.error_m <= settings.most_fit_error_m:
        raise AnchorNotFound(
            f"what looks like it has another shape, or has tipped over "
            f"(off by {fit.error_m * 1000:.1f} mm, over {settings.most_fit_error_m * 1000:g})"
        )
    return sighting, Anchor(_with_symmetries(fit.scene_from_demo, exemplar), sighting.likeness)


def _with_symmetries(motion: Array, exemplar: Exemplar) -> Array:
    if is_round(exemplar.symmetries):
        yaw_rad = np.arctan2(motion[1, 0], motion[0, 0])
        motion = motion @ turn_about(exemplar.region.top_centre_m, -yaw_rad)
    return motion @ exemplar.symmetries


def _grip_rise_m(sighting: Sighting, scene: Scene, motion: Array) -> float:
    """How much higher above its foot the thing is held than in the demo, so how much higher to let it go."""
    then, now = sighting.exemplar.footing, scene.footing(sighting.region)
    if then is None or now is None or then.is_surface != now.is_surface:
        return 0.0
    rise_m = float(transform(motion, then.point_m)[2] - now.point_m[2])
    # A thing may lean on its container's wall. The bottom is seen poorly, so err towards a short drop.
    return rise_m if now.is_surface else float(np.clip(rise_m, 0.0, _MOST_LEAN_M))


def _name(demo: Demo, number: int) -> str:
    return f"{'object of grasp' if demo.waypoints[number].is_grasp else 'place of release'} {number // 2 + 1}"
