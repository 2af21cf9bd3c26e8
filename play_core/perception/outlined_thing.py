"""A thing that is known only by its look and its outlines in two or more colour views."""

from collections.abc import Sequence

import numpy as np

from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array, transform
from play_core.perception.backbone import Backbone
from play_core.perception.cutouts import Cutout, Window, agreeing, open_windows
from play_core.perception.object_template import ObjectTemplate, Palette
from play_core.perception.sightings import candidates_m
from play_core.perception.tangent_fit import fit_motion, sphere_of
from play_core.sensing import View

# The smallest window that holds the whole thing is taken, so that a fruit is told from its bowl.
_WINDOW_RADII_M = (0.07, 0.14, 0.2)
# A point this like a window's edge is on something that the window does not hold.
MOST_PLAINNESS = 0.6
# Fingers close beside a thing, and a tall one's grasp is at its very top.
_NEAR_M = 0.01
# Room around a small thing, so that its window's edge is clear of it.
_LEAST_RADIUS_M = 0.03
# Once the whole thing is known, its patches reach this share of the best likeness, and neighbours' do not.
_OWN_SHARE = 0.55
_LEAST_FIT = 0.5
_LEAST_SURENESS = 0.9


class OutlinedThing:
    """A thing as the demo's views show it. `base_from_tcp` is the hand's pose on meeting it."""

    def __init__(self, backbone: Backbone, cutouts: Sequence[Cutout], base_from_tcp: Array) -> None:
        self._backbone = backbone
        self._tangents = [cutout.tangents for cutout in cutouts]
        self._features = np.concatenate([cutout.features for cutout in cutouts])
        self._template = ObjectTemplate(backbone, [cutout.small_outline for cutout in cutouts])
        self._hand_yaw_rad = float(np.arctan2(-base_from_tcp[0, 1], base_from_tcp[1, 1]))
        self.centre_m, self._radius_m = sphere_of(self._tangents)

    def holds(self, point_m: Array) -> bool:
        """Whether a point is within its outline, or nearly, in every view."""
        return all(view.reaches_m(point_m).min() > -_NEAR_M for view in self._tangents)

    def underside_m(self, carried: Array) -> Array:
        """The middle of its underside after a motion, then points around that. It is taken for a drum."""
        normals = np.concatenate([view.normals for view in self._tangents])
        reaches_m = np.concatenate([view.reaches_m(self.centre_m) for view in self._tangents])
        upright = np.abs(normals @ carried[2, :3])
        drum = np.column_stack([np.sqrt(np.clip(1 - upright**2, 0, 1)), upright])
        radius_m, half_height_m = np.linalg.lstsq(drum, reaches_m, rcond=None)[0].clip(min=0)
        ring = np.exp(2j * np.pi * np.arange(6) / 6)
        level_m = radius_m * np.array([0, *ring])
        offsets_m = np.column_stack([level_m.real, level_m.imag, np.full(len(level_m), -half_height_m)])
        return np.asarray(transform(carried, self.centre_m) + offsets_m)

    def find(self, views: Sequence[View], taken_m: Sequence[Array]) -> tuple[Array, float]:
        """`scene_from_demo` and a confidence, for one that is not at `taken_m`. Raises AnchorNotFound."""
        reason = "no two cameras see anything like it, whole and in one place"
        for place_m in candidates_m(self._template, self._radius_m, views):
            if any(np.linalg.norm(place_m - other_m) < self._radius_m / 2 for other_m in taken_m):
                continue
            windows = _windows_about(self._backbone, views, place_m, self._radius_m)
            cutouts = _cut_known(windows, place_m, self._features, self._template.palette)
            likenesses = [self._template.recognise(cutout.small_outline) for cutout in cutouts]
            if not (cutouts and all(likenesses)):
                continue
            motion = fit_motion(self._tangents, [cutout.tangents for cutout in cutouts], self._hand_yaw_rad)
            if not motion.fits >= _LEAST_FIT:
                reason = "what looks like it has another shape or size, or is partly hidden"
            elif not motion.sureness >= _LEAST_SURENESS:
                raise AnchorNotFound("its outlines do not show which way it faces")
            else:
                confidence = float(np.sqrt(np.mean(likenesses))) * motion.fits * motion.sureness
                return motion.scene_from_demo, min(confidence, 1.0)
        raise AnchorNotFound(reason)


def outline_thing(
    backbone: Backbone, views: Sequence[View], point_m: Array, base_from_tcp: Array
) -> OutlinedThing | None:
    """The thing at a point, which a hand meets at that pose; None unless two views show it whole."""
    for window_radius_m in _WINDOW_RADII_M:
        windows = open_windows(backbone, views, point_m, window_radius_m)
        windows = [window for window in windows if window.plainness_at(point_m) < MOST_PLAINNESS]
        if rough := _cut_unknown(windows, point_m):
            centre_m, radius_m = sphere_of([cutout.tangents for cutout in rough])
            features = np.concatenate([cutout.features for cutout in rough])
            palette = Palette([cutout.outline for cutout in rough])
            windows = _windows_about(backbone, views, centre_m, radius_m)
            if cutouts := _cut_known(windows, centre_m, features, palette):
                thing = OutlinedThing(backbone, cutouts, base_from_tcp)
                if thing.holds(point_m):
                    return thing
    return None


def _windows_about(
    backbone: Backbone, views: Sequence[View], centre_m: Array, radius_m: float
) -> list[Window]:
    return open_windows(backbone, views, centre_m, max(1.1 * radius_m, _LEAST_RADIUS_M))


def _cut_unknown(windows: Sequence[Window], point_m: Array) -> tuple[Cutout, ...]:
    """Where a neighbour has joined the thing in one view, the colours of another part them."""
    seeds = [window.features_at(point_m[None]) for window in windows]
    loose = [window.cut(seed, point_m) for window, seed in zip(windows, seeds, strict=True)]
    if cutouts := agreeing(loose):
        return cutouts
    for guide in loose:
        if guide and guide.is_whole:
            palette = Palette([guide.outline])
            guided = [
                guide if cutout is guide else window.cut(seed, point_m, palette=palette)
                for window, seed, cutout in zip(windows, seeds, loose, strict=True)
            ]
            if cutouts := agreeing(guided):
                return cutouts
    return ()


def _cut_known(
    windows: Sequence[Window], centre_m: Array, features: Array, palette: Palette
) -> tuple[Cutout, ...]:
    """Failing its known colours, with any: a side that the demo hid may have others."""
    for colours in (palette, None):
        if cutouts := agreeing([window.cut(features, centre_m, _OWN_SHARE, colours) for window in windows]):
            return cutouts
    return ()
