"""Lays a first view's things out anew. Play tidies up, so its own starts are narrower than a test's."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from play_core.geometry.poses import Array, make_pose, turn_about
from play_learn.world_model.start import Start
from play_learn.world_model.tableau import Body, Tableau

_GAP_M, _LEVEL_M, _SCATTER_M = 0.03, 0.012, 0.02
# A thing that was turned further would show the cameras its unseen side.
_TURN_RAD = 0.4
_TRIES = 4
_RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])


def laid_out(
    first: Tableau,
    needed: Collection[str],
    peers: Sequence[Start],
    others: Sequence[Start],
    rng: np.random.Generator,
) -> Tableau:
    """Each pile is turned, and put near where it is in one of the `others`, if there is level room there.

    One with a `needed` thing goes by the `peers`, and keeps its height, and so its surface.
    """
    bodies = {row: body for row, body in enumerate(first.bodies) if body}
    motions, floor_m = first.motions.copy(), first.start.floor_m
    for pile in _piles(bodies):
        base = max(pile, key=lambda row: bodies[row].radius_m)
        body, name = bodies[base], first.names[base]
        tops_m = replace(first, motions=motions).tops_m
        taken = [(tops_m[row], one.radius_m) for row, one in bodies.items() if row not in pile]
        is_needed = any(first.names[row] in needed for row in pile)
        for spot_m in _spots_m(name, peers if is_needed else others, rng):
            around_m = spot_m + np.vstack([share * body.radius_m * _RING for share in (0.0, 0.5, 1.0)])
            rise_m = float(floor_m(spot_m) - floor_m(body.top_m))
            if (
                np.ptp(floor_m(around_m)) < _LEVEL_M
                and (abs(rise_m) < _LEVEL_M or not is_needed)
                and all(
                    np.hypot(*(spot_m - top_m[:2])) > body.radius_m + own_m + _GAP_M for top_m, own_m in taken
                )
            ):
                turn = turn_about(body.top_m, rng.uniform(-_TURN_RAD, _TURN_RAD))
                motions[pile] = make_pose([*(spot_m - body.top_m[:2]), rise_m]) @ turn
                break
    return replace(first, motions=motions)


def _piles(bodies: dict[int, Body]) -> list[list[int]]:
    """Things whose middles are within another's outline belong with it."""
    rows = np.array(list(bodies), int)
    spots_m = np.array([one.top_m[:2] for one in bodies.values()]).reshape(-1, 2)
    count, labels = connected_components(cdist(spots_m, spots_m) < [one.radius_m for one in bodies.values()])
    return [rows[labels == label].tolist() for label in range(count)]


def _spots_m(name: str, others: Sequence[Start], rng: np.random.Generator) -> Iterator[Array]:
    for other in (others[row] for row in rng.permutation(len(others))):
        if name in other.things:
            yield from rng.normal(
                Body.of(other.things[name].shape.points_m).top_m[:2], _SCATTER_M, (_TRIES, 2)
            )
