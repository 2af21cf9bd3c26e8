"""Follows things that were matched once: by colour in the fixed cameras, and by the hand that holds them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter

from play_core.errors import AnchorNotFound
from play_core.geometry.camera import Camera
from play_core.geometry.points import enclosing_circle, thin
from play_core.geometry.poses import Array, invert, make_pose, position_of, transform
from play_core.perception.anchors import Thing
from play_core.perception.tracking import Glance
from play_core.sensing import ArmState, Observation, View
from play_learn.policy.room import radii_m

KEYPOINTS = 5
"""The middles of a thing's top and of its bulk, both ends of its long axis, and a point of its outline."""

_POINTS, _LEAST_POINTS = 150, 15
_SEEN_M = 0.008
_LEVELS = 16
_LIKELIER = 3.0
_SEARCH_M, _STEP_M = 0.06, 0.005
# Another place must explain this much more of the thing than where it was. Hiding a part of it cannot.
_LEAST_GAIN = 0.15
_LEAST_MOVE_M = 0.012
_IN_HAND_M, _RIDING_M, _BESIDE_M = 0.03, 0.01, 0.01


@dataclass(frozen=True, eq=False)
class _Witness:
    """A fixed camera, the points of a thing that it saw, and which colours are the thing's there."""

    camera: Camera
    points_m: Array
    is_own: Array


@dataclass(eq=False)
class _Track:
    thing: Thing
    keypoints_m: Array
    witnesses: dict[str, _Witness]
    motion: Array = field(default_factory=lambda: np.eye(4))
    in_hand: Array | None = None
    is_at_first_height: bool = True


class Tracker:
    """`things` were found in `scene`. A slide is followed to about 5 mm, and a turn only by `look`."""

    def __init__(
        self, things: Mapping[str, Thing], scene: Observation, moving_cameras: Collection[str]
    ) -> None:
        views = {name: view for name, view in scene.views.items() if name not in moving_cameras}
        usual = {name: _palette(view.rgb[::4, ::4]) for name, view in views.items()}
        self._tracks = {}
        for name, thing in things.items():
            witnesses = {one: _witness(thing, view, usual[one]) for one, view in views.items()}
            self._tracks[name] = _Track(
                thing,
                _keypoints_m(thing),
                {one: seen for one, seen in witnesses.items() if seen},
            )
        self._is_holding = False
        steps_m = np.arange(-_SEARCH_M, _SEARCH_M + 1e-9, _STEP_M)
        shifts_m = np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 2)
        self._shifts_m = shifts_m[np.argsort(np.linalg.norm(shifts_m, axis=1))]

    def keypoints(self, names: Sequence[str]) -> tuple[Array, Array]:
        """For each name, (KEYPOINTS, 3) points, and whether it was found and whether it is held."""
        points_m, flags = np.zeros((len(names), KEYPOINTS, 3), np.float32), np.zeros((len(names), 2), bool)
        for row, name in enumerate(names):
            if track := self._tracks.get(name):
                points_m[row] = transform(track.motion, track.keypoints_m)
                flags[row] = True, track.in_hand is not None
        return points_m, flags

    def thing_at(self, hand: Array) -> str | None:
        """The nearest of those that are not held and within whose outline it is, seen from above."""
        gaps_m = {}
        for name, track in self._tracks.items():
            top_m, hand_m = track.keypoints_m[0], position_of(invert(track.motion) @ hand)
            is_over = np.linalg.norm((hand_m - top_m)[:2]) < radii_m(track.keypoints_m) + _BESIDE_M
            if is_over and track.in_hand is None:
                gaps_m[name] = track.thing.shape.tree.query(hand_m)[0]
        return min(gaps_m, key=gaps_m.__getitem__, default=None)

    def load_at(self, hand: Array) -> Array:
        """The points of what a grasp there would lift; none if it is no known thing."""
        track = self._nearest(hand)
        return np.empty((0, 3)) if track is None else transform(track.motion, track.thing.load_m)

    def feel(self, hand: Array, is_holding: bool) -> None:
        """Take in where the hand is, and whether its fingers have closed on something."""
        if is_holding and not self._is_holding and len(load_m := self.load_at(hand)):
            for track in self._tracks.values():
                own_m = transform(track.motion, thin(track.thing.shape.points_m, 20))
                if np.median(np.linalg.norm(own_m[:, None] - load_m, axis=2).min(axis=1)) < _RIDING_M:
                    track.in_hand, track.is_at_first_height = invert(hand) @ track.motion, False
        self._is_holding = is_holding
        for track in self._tracks.values():
            if track.in_hand is not None:
                track.motion, track.in_hand = hand @ track.in_hand, track.in_hand if is_holding else None

    def see(self, pictures: Mapping[str, Array]) -> list[str]:
        """Take in each camera's RGB, of any size. Returns the things that have slid."""
        moved = []
        for name, track in self._tracks.items():
            if track.is_at_first_height and (shift_m := self._shift_m(track, pictures)) is not None:
                track.motion = make_pose([*shift_m, 0.0]) @ track.motion
                moved.append(name)
        return moved

    def look(self, names: Collection[str], scene: Observation, state: ArmState) -> None:
        """Correct those things by depth, with the arm at rest. Raises AnchorNotFound if one has gone."""
        glance = Glance(scene, state)
        held = [one.thing.shape.moved(one.motion) for one in self._tracks.values() if one.in_hand is not None]
        for name in names:
            track = self._tracks[name]
            try:
                shape = track.thing.shape.moved(track.motion)
                track.motion = glance.find(shape, next(iter(held), None), is_round=False) @ track.motion
            except AnchorNotFound as error:
                raise AnchorNotFound(f"the {name} {error}") from None

    def _nearest(self, hand: Array) -> _Track | None:
        gaps_m = {
            track: track.thing.shape.tree.query(position_of(invert(track.motion) @ hand))[0]
            for track in self._tracks.values()
        }
        return min((one for one in gaps_m if gaps_m[one] < _IN_HAND_M), key=gaps_m.__getitem__, default=None)

    def _shift_m(self, track: _Track, pictures: Mapping[str, Array]) -> Array | None:
        seen = [(one, pictures[name]) for name, one in track.witnesses.items() if name in pictures]
        if not seen:
            return None

        def shares(shifts_m: Array) -> Array:
            return np.asarray(np.mean([_matched(*pair, track.motion, shifts_m) for pair in seen], axis=0))

        if (here := shares(self._shifts_m[:1])[0]) > 1 - _LEAST_GAIN:
            return None
        everywhere = shares(self._shifts_m)
        shift_m = self._shifts_m[everywhere.argmax()]
        is_move = everywhere.max() > here + _LEAST_GAIN and np.linalg.norm(shift_m) > _LEAST_MOVE_M
        return shift_m if is_move else None


def _keypoints_m(thing: Thing) -> Array:
    points_m = thing.shape.points_m
    centre_m, radius_m = enclosing_circle(points_m)
    top_m = np.append(centre_m, np.quantile(points_m[:, 2], 0.99))
    spreads_m2, axes = np.linalg.eigh(np.cov(points_m[:, :2].T, bias=True))
    # By how much longer it is than wide, so that a round thing has no axis to speak of.
    half_m = np.append(axes[:, 1] * np.sqrt(3 * np.ptp(spreads_m2)), 0.0)
    middle_m = points_m.mean(axis=0)
    return np.array(
        [top_m, middle_m, middle_m + half_m, middle_m - half_m, top_m + np.array([radius_m, 0, 0])]
    )


def _bins(rgb: Array) -> Array:
    levels = (rgb // (256 // _LEVELS)).astype(np.int16)
    return np.asarray((levels[..., 0] * _LEVELS + levels[..., 1]) * _LEVELS + levels[..., 2])


def _palette(rgb: Array) -> Array:
    counts = np.bincount(_bins(rgb).ravel(), minlength=_LEVELS**3).reshape((_LEVELS,) * 3)
    return np.asarray(gaussian_filter(counts / counts.sum(), 0.8).ravel())


def _witness(thing: Thing, view: View, usual: Array) -> _Witness | None:
    if view.depth_m is None:
        return None
    inside, pixels, depth_m = view.camera.look_up(thing.shape.points_m)
    is_seen = np.abs(view.depth_m[pixels] - depth_m) < _SEEN_M
    if is_seen.sum() < _LEAST_POINTS:
        return None
    is_own = _palette(view.rgb[pixels][is_seen]) > _LIKELIER * usual + 1e-4
    return _Witness(view.camera, thin(thing.shape.points_m[inside][is_seen], _POINTS), is_own)


def _matched(witness: _Witness, rgb: Array, motion: Array, shifts_m: Array) -> Array:
    """For each shift, the share of the points that land on the thing's colours."""
    height, width = rgb.shape[:2]
    camera, points_m = witness.camera.resized(width, height), transform(motion, witness.points_m)
    middle_m = points_m.mean(axis=0)
    # A thing is small beside its distance, so a shift moves all of its pixels alike.
    offsets = camera.project(middle_m + np.pad(shifts_m, ((0, 0), (0, 1))))[0] - camera.project(middle_m)[0]
    pixels, offsets = (
        np.rint(np.nan_to_num(one)).astype(np.int32) for one in (camera.project(points_m)[0], offsets)
    )
    columns, rows = (
        (pixels[:, axis] + offsets[:, axis, None]).clip(0, side - 1)
        for axis, side in enumerate((width, height))
    )
    top, left = rows.min(), columns.min()
    is_own = witness.is_own[_bins(rgb[top : rows.max() + 1, left : columns.max() + 1])]
    return np.asarray(is_own[rows - top, columns - left].mean(axis=1))
