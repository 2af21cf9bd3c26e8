"""Finds a demo's own object in a scene, or one of the same shape: its region, and how it has moved."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from play_core.errors import AnchorNotFound
from play_core.geometry.points import principal_yaw_rad
from play_core.geometry.poses import Array, make_pose, transform, turn_about
from play_core.perception.cloud import Cloud, join
from play_core.perception.exemplar import Exemplar, Sighting
from play_core.perception.layout import Region
from play_core.perception.looks import Look, colour_likeness, colours_of, feature_likeness, likeness
from play_core.perception.registration import Fit, is_round, register, register_within
from play_core.perception.scene import Scene
from play_core.perception.settings import PerceptionSettings

Bystanders = Callable[[], Sequence[Look]]
"""The looks of the other things in a demo. They take time to describe, and are seldom needed."""

# Seen from its other side a thing looks less alike. Its colours and a close fit then make up for this much.
_OTHER_SIDE = 0.15
_SAME_COLOURS = 0.85
_CLOSE_FIT_SHARE = 0.4
# In other colours, a thing's features must make up for a rough fit: by this much between these shares.
_ROUGH_FIT, _ROUGH_FIT_SHARES = 0.2, (0.1, 0.3)
# Above this, with the same colours, nothing else in the demo need be considered.
_UNMISTAKABLE = 0.8
# If the likeliest region has the wrong shape, a rival gets its turn only if it is about as likely.
_RIVAL = 0.04
_MOST_FITS = 3
_SOME_COLOURS = 0.5
_MOST_HOST_RATIO = 12
_OWN_M = 0.007


@dataclass(frozen=True, eq=False)
class Found:
    sighting: Sighting
    fit: Fit

    @property
    def motions(self) -> Array:
        """Every motion (K, 4, 4) that the object's symmetry allows, the least turned first if it is round."""
        exemplar, motion = self.sighting.exemplar, self.fit.scene_from_demo
        if is_round(exemplar.symmetries):
            motion = motion @ turn_about(
                exemplar.region.top_centre_m, -np.arctan2(motion[1, 0], motion[0, 0])
            )
        return np.asarray(motion @ exemplar.symmetries)

    @property
    def shape(self) -> Cloud:
        """The demo's surface as it now stands, in today's colours, with whatever only the scene shows.

        Tracking it therefore corrects this fit, too.
        """
        model, seen = self.sighting.exemplar.region.cloud, self.sighting.region.cloud
        if self.sighting.exemplar.sort == "mark":
            return seen
        model = model.moved(self.fit.scene_from_demo)
        distances_m, nearest = seen.tree.query(model.points_m)
        model = replace(model, lab=np.where((distances_m < _OWN_M)[:, None], seen.lab[nearest], model.lab))
        return join([model, seen[model.tree.query(seen.points_m)[0] > _OWN_M]])


def find(
    exemplars: Sequence[Exemplar],
    scene: Scene,
    taken: Collection[int],
    bystanders: Bystanders,
    settings: PerceptionSettings,
) -> Found:
    """Raises AnchorNotFound, with what was wrong with the likeliest region."""
    reasons = []
    for sighting in _likely(exemplars, scene, taken):
        try:
            return _confirmed(sighting, scene, bystanders, settings)
        except AnchorNotFound as error:
            reasons.append(str(error))
    for sighting in _carved(exemplars[-1], scene, taken):
        try:
            return _confirmed(sighting, scene, bystanders, settings)
        except AnchorNotFound:
            continue
    if not (reasons or scene.layout.surfaces):
        raise AnchorNotFound(
            "depth shows no table within reach; check depth_unit_m, the cameras' poses and perception.reach_m"
        )
    raise AnchorNotFound(reasons[0] if reasons else "nothing of its size is in view and within reach")


def _likely(exemplars: Sequence[Exemplar], scene: Scene, taken: Collection[int]) -> Iterator[Sighting]:
    """A whole assembly comes before its details, which may not show which way it faces."""
    assemblies = [one for one in exemplars if one.sort == "assembly"]
    for group in (assemblies, [one for one in exemplars if one not in assemblies]):
        yield from scene.sightings(group, taken, _RIVAL)[:_MOST_FITS]


def _carved(exemplar: Exemplar, scene: Scene, taken: Collection[int]) -> Iterator[Sighting]:
    """Things of one colour that touch are one part. So look for the exemplar's shape within larger ones."""
    model = exemplar.region
    for host in scene.layout.parts if exemplar.sort == "thing" else ():
        is_larger = 1.2 * len(model.cloud) < len(host.cloud) < _MOST_HOST_RATIO * len(model.cloud)
        if not is_larger or host.core in taken or colours_of(host) @ exemplar.look.colours < _SOME_COLOURS:
            continue
        if (pose := register_within(model, host, is_round=is_round(exemplar.symmetries))) is not None:
            own = cKDTree(transform(pose, model.points_m)).query(host.points_m)[0] < _OWN_M
            piece = Region(host.cloud[own], host.core, frozenset(), host.free_space)
            yield Sighting(piece, exemplar, likeness(scene.look(piece), exemplar.look))


def _confirmed(
    sighting: Sighting, scene: Scene, bystanders: Bystanders, settings: PerceptionSettings
) -> Found:
    exemplar, look, least = sighting.exemplar, scene.look(sighting.region), settings.least_likeness
    has_its_colours = colour_likeness(look, exemplar.look) >= _SAME_COLOURS
    unlike = f"nothing in view looks like it (likeness {sighting.likeness:.2f}, under {least:g})"
    if not sighting.likeness >= least - _OTHER_SIDE * has_its_colours:
        raise AnchorNotFound(unlike)
    if exemplar.sort == "mark":
        return Found(sighting, Fit(_by_moments(exemplar.region, sighting.region), 0.0))
    fit = register(
        exemplar.region, sighting.region, is_round=is_round(exemplar.symmetries), focus_m=exemplar.focus_m
    )
    if not fit.error_m <= settings.most_fit_error_m:
        raise AnchorNotFound(
            f"what looks like it has another shape, or has tipped over "
            f"(off by {fit.error_m * 1000:.1f} mm, over {settings.most_fit_error_m * 1000:g})"
        )
    if sighting.likeness < least and fit.error_m > _CLOSE_FIT_SHARE * settings.most_fit_error_m:
        raise AnchorNotFound(unlike)
    roughness = np.interp(fit.error_m / settings.most_fit_error_m, _ROUGH_FIT_SHARES, (0, _ROUGH_FIT))
    if roughness and not has_its_colours and feature_likeness(look, exemplar.look) < least + roughness:
        raise AnchorNotFound("what looks most like it has other colours, and only roughly its shape")
    if not (has_its_colours and sighting.likeness >= _UNMISTAKABLE):
        own = likeness(look, exemplar.look)
        if any(likeness(look, other) > own + _RIVAL for other in bystanders()):
            raise AnchorNotFound("what looks most like it is something else that the demo shows")
    return Found(sighting, fit)


def _by_moments(model: Region, target: Region) -> Array:
    """A flat mark has no shape to fit, so its middle and its long axis serve."""
    before_m, after_m = model.points_m.mean(axis=0), target.points_m.mean(axis=0)
    yaw_rad = principal_yaw_rad(target.points_m) - principal_yaw_rad(model.points_m)
    return np.asarray(make_pose(after_m - before_m) @ turn_about(before_m, yaw_rad))
