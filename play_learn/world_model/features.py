"""A tableau and a change, as the dynamics has them. Things are told by their shapes, not by their poses."""

import math
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from play_core.geometry.poses import Array, invert, position_of, transform
from play_core.perception.hand import FINGERTIP_M, distances_m
from play_learn.world_model.tableau import Body, Change, Tableau

RESTING, VECTORS, SIZE = 18, 4, 58
"""A thing's numbers. The first are of where it rests, and the last are pairs of x and y."""
HAND_CHANGE, THING_CHANGE, PRESSED = 3, 6, 2

_FINE_M, _COARSE_M, _WIDTH_M = 0.015, 0.1, 0.04
_PADS_M = (0.005, 0.011, 0.02)
_BETWEEN_M, _FAR_M, _FINER = 0.04, 0.04, 4
_RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(12) * np.pi / 6])


def features_of(now: Tableau) -> Array:
    """(things, SIZE), with zeros for one that is not there."""
    there, tops_m = [row for row, body in enumerate(now.bodies) if body], now.tops_m
    grips = {row: _grip(transform(invert(now.hand), now.points_m(row))) for row in there}
    hand = [
        now.grasping,
        now.was_grasping,
        now.last.holds,
        _width(now.last.width_m),
        3 * (now.hand[2, 2] + 1),
    ]
    hand += [_soft(np.linalg.norm(now.step_m[:2])), _soft(now.step_m[2])]
    features = np.zeros((len(now.bodies), SIZE), np.float32)
    for row in there:
        body, top_m = now.bodies[row], tops_m[row]
        assert body
        apart_m = {other: np.linalg.norm(tops_m[other] - top_m) for other in there if other != row}
        other = min(apart_m, key=apart_m.__getitem__, default=None)
        support, downhill = _support(now, body, top_m)
        towards_m = np.zeros(3) if other is None else tops_m[other] - top_m
        own = [1.0, now.last.is_lost[row], body.radius_m / _COARSE_M, body.height_m / _COARSE_M]
        features[row] = [
            *own, *support, *_neighbour(body, None if other is None else now.bodies[other], towards_m),
            now.last.rides[row], other is not None and now.last.rides[other], *hand,
            *grips[row], *([0.0, 0.0] if other is None else grips[other][1:3]),
            3 * (1 - now.motions[row, 2, 2]), *_clearances(now, row, other),
            *_flat(now.step_m), *_flat(top_m - position_of(now.hand)), *_flat(towards_m), *downhill,
        ]  # fmt: skip
    return features


def is_eventful(features: Array) -> Array:
    """For a batch, whether the fingers are told to change, or are shut on nothing. It goes by no outcome."""
    grasping, was_grasping, holds = features[..., RESTING + 2 : RESTING + 5].max(axis=1).T
    return np.asarray((grasping != was_grasping) | (grasping > holds))


def encoded(change: Change) -> Array:
    lengths_m = np.linalg.norm(change.shifts_m, axis=1, keepdims=True)
    bits = np.column_stack([change.rides, change.is_lost, lengths_m > 0])
    things = np.hstack([2.0 * bits - 1, change.shifts_m / (lengths_m + 1e-9) * _soft(lengths_m)])
    return np.array(
        [_width(change.width_m), 2.0 * change.holds - 1, 2.0 * change.is_pressed - 1, *things.ravel()],
        np.float32,
    )


def decoded(values: Array, now: Tableau, opening_m: float) -> Change:
    """Open fingers hold nothing, and shut ones take hold only as they shut."""
    things = values[HAND_CHANGE:].reshape(-1, THING_CHANGE) * np.array(
        [[body is not None] for body in now.bodies]
    )
    (rides, is_lost, moves), shifts = (things[:, :3] > 0).T, things[:, 3:].astype(float)
    lengths = np.linalg.norm(shifts, axis=1, keepdims=True)
    shifts_m = shifts / (lengths + 1e-9) * _FINE_M * np.sinh(lengths.clip(max=5)) * moves[:, None]
    holds = bool(values[1] > 0 and now.grasping and (now.last.holds or not now.was_grasping))
    width_m = min(_WIDTH_M * max(float(values[0]) + 1, 0.3) ** 2, opening_m) if holds else 0.0
    return Change(
        width_m if now.grasping else opening_m,
        holds,
        rides & holds,
        shifts_m,
        is_lost | now.last.is_lost,
        bool(values[PRESSED] > 0),
    )


def turned(features: Array, changes: Array, yaws_rad: Array) -> tuple[Array, Array]:
    """A batch of both, as if each scene had been turned about the vertical."""
    cos, sin = np.cos(yaws_rad), np.sin(yaws_rad)
    turns = np.moveaxis(np.array([[cos, sin], [-sin, cos]], np.float32), -1, 0)
    features, things = (
        features.copy(),
        changes[:, HAND_CHANGE:].reshape(len(changes), -1, THING_CHANGE).copy(),
    )
    vectors = features[..., -2 * VECTORS :]
    vectors[:] = (vectors.reshape(len(turns), -1, 2) @ turns).reshape(vectors.shape)
    things[..., 3:5] = things[..., 3:5] @ turns
    return features, np.hstack([changes[:, :HAND_CHANGE], things.reshape(len(changes), -1)])


def _grip(local_m: Array) -> list[float]:
    """How a thing's points, in the hand's frame, lie to the fingers."""
    x_m, y_m, z_m = local_m.T
    slabs = [(np.abs(x_m) < pad_m) & (np.abs(y_m) < _BETWEEN_M) for pad_m in _PADS_M]
    depths_m = [FINGERTIP_M - z_m[slab].min(initial=_FAR_M) for slab in slabs]
    between_m = local_m[slabs[1] & (z_m < FINGERTIP_M)]
    pinch = [0.0, 0.0, 0.0, 0.0]
    if len(between_m):
        across_m = between_m[:, 1]
        middle_m = np.abs([between_m[:, 0].mean(), (across_m.min() + across_m.max()) / 2])
        pinch = [np.log1p(len(between_m)) / 2, np.ptp(across_m) / _WIDTH_M, *middle_m / _FINE_M]
    bulk_m = local_m.mean(axis=0)
    return [
        *np.clip(depths_m, -_FAR_M, _FAR_M) / _FINE_M, *pinch,
        _soft(np.linalg.norm(local_m, axis=1).min()), *_soft(np.abs(bulk_m[:2])), _soft(bulk_m[2]),
        np.ptp(y_m) / _COARSE_M, np.ptp(x_m) / _COARSE_M,
    ]  # fmt: skip


def _clearances(now: Tableau, row: int, other: int | None) -> list[float]:
    """To the millimetre, since that decides whether the arm is pressed.

    No camera has seen a thing's underside, so its height over the floor is taken from how it first stood.
    """
    body, under, points_m = now.bodies[row], None if other is None else now.bodies[other], now.points_m(row)
    assert body
    floor_m = now.start.floor_m
    first_m = body.points_m[:, 2].min() - floor_m(body.top_m)
    low_m = points_m[np.argpartition(body.points_m[:, 2], len(points_m) // 2)[: len(points_m) // 2 + 1 : 4]]
    hand_m = distances_m(now.hand, now.last.width_m, points_m)
    gaps_m = [
        points_m[:, 2].min() - floor_m(now.tops_m[row]) - first_m,
        np.quantile(low_m[:, 2] - floor_m(low_m), 0.05) - first_m,
        now.hand[2, 3] - FINGERTIP_M - floor_m(position_of(now.hand)),
        hand_m.min(),
        _FAR_M if other is None else cdist(low_m, now.points_m(other)[::4]).min(),
    ]
    began_in = under and under.radius_m > max(body.radius_m, math.dist(under.top_m[:2], body.top_m[:2]))
    return [
        *_soft(_FINER * np.clip(gaps_m, -_FAR_M, _FAR_M)),
        np.log1p(np.sum(hand_m == 0)) / 2,
        2.0 * bool(began_in),
    ]


def _support(now: Tableau, body: Body, top_m: Array) -> tuple[list[float], Array]:
    """How it lies to the fixed scene below, and which way that falls off."""
    spots_m = top_m[:2] + body.radius_m * np.vstack([np.zeros(2), _RING / 2, _RING])
    floors_m = now.start.floor_m(spots_m)
    gaps_m, (inner_m, outer_m) = top_m[2] - body.height_m - floors_m, np.split(floors_m[1:] - floors_m[0], 2)
    support = [
        floors_m[0] / _COARSE_M, top_m[2] / _COARSE_M / 2,
        *_soft(np.array([gaps_m[0], gaps_m.min(), gaps_m.max()])),
        2 * np.mean(inner_m < -_FINE_M), 2 * np.mean(outer_m < -_FINE_M), 2 * np.mean(outer_m > _FINE_M),
    ]  # fmt: skip
    return support, -np.tanh(outer_m / _FINE_M) @ _RING / 3


def _neighbour(body: Body, other: Body | None, towards_m: Array) -> list[float]:
    """How it lies to the nearest other thing."""
    if other is None:
        return [0.0] * 6
    apart_m = np.linalg.norm(towards_m[:2])
    # Of one that is far away, only that matters.
    near = np.exp(-max(apart_m - body.radius_m - other.radius_m, 0.0) / _FINE_M)
    numbers = [_soft(apart_m), _soft(apart_m - other.radius_m), _soft(apart_m - body.radius_m)]
    numbers += [_soft(towards_m[2]), _soft(towards_m[2] + body.height_m), 1.0]
    return [near * one for one in numbers]


def _soft(length_m: Any) -> Any:
    """Exact when it is short, and never large."""
    return np.arcsinh(length_m / _FINE_M)


def _flat(vector_m: Array) -> Array:
    length_m = np.linalg.norm(vector_m[:2])
    return np.asarray(vector_m[:2] / (length_m + 1e-9) * _soft(length_m) / 2)


def _width(width_m: float) -> float:
    return float(np.sqrt(max(width_m, 0.0) / _WIDTH_M) - 1)
