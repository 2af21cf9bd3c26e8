"""Lets another object stand in for a demo's: an apple for a pineapple, or a cup for a bowl.

It must be new to the demo, built for the same job, and more akin to the demo's object than other things are.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from play_core.errors import AnchorNotFound
from play_core.motion.rings import ring_pieces
from play_core.perception.builds import Build, build_of
from play_core.perception.forms import is_rounded, misshape, stretch
from play_core.perception.layout import Layout, Region
from play_core.perception.looks import Look, likeness
from play_core.perception.relations import AtRegion, Grasp
from play_core.perception.scene import Scene, size_mismatch

_LENGTH_RATIOS = (0.2, 2.0)
_HEIGHT_RATIOS = (0.25, 2.0)
_SAME_THING = 0.8
_SAME_SIZE = 0.15
_LEAST_LEAD = 0.03
# Two containers differ by about this in shape. Each hundredth less adds this many to their kinship.
_USUAL_MISSHAPE, _MISSHAPE_WEIGHT = 0.08, 5.0
# For their edges and faces alone, any two boxes or cylinders look more akin than two fruits do.
_SHARED_BY_EDGES = 0.1
# Two cans are within this of each other in shape, and a can is 0.08 or more from a bottle.
_ONE_FORM, _FORM_WEIGHT = 0.05, 10.0
_USUAL_STRETCH, _STRETCH_WEIGHT = 1.3, 0.3
# With fewer other things to compare with, what all pictures share is taken out only in part.
_ENOUGH_OTHERS = 3


def standing_things(layout: Layout) -> list[Region]:
    """All that stands on a surface, each as a whole, and whatever lies in something hollow."""
    things = []
    for thing in layout.things:
        support = layout.resting_on(thing)
        if isinstance(support, Region):
            things += [thing] if _is_hollow(layout, support) else []
        elif support is not None:
            whole = layout.assembly_of(thing)
            things.append(thing if whole.core != thing.core or _is_hollow(layout, thing) else whole)
    return things


def find_stand_in(
    shown: Build,
    relation: Grasp | AtRegion,
    bystanders: Sequence[Look],
    scene: Scene,
    taken: Collection[int],
    least: float,
) -> tuple[Build, float]:
    """The one new thing of its kind in the scene, and its kinship. Raises AnchorNotFound."""
    things, look = standing_things(scene.layout), relation.exemplars[0].look
    able = [
        build for thing in things if thing.parts.isdisjoint(taken) and (build := _able(shown, thing, scene))
    ]
    for build in able:
        is_resized = size_mismatch(np.sort(build.size_m), np.sort(shown.size_m)).max() > _SAME_SIZE
        if likeness(scene.look(build.region), look) > _SAME_THING and not is_resized:
            raise AnchorNotFound("nothing else may stand in while that is in view")
    kin = []
    for build in able:
        if all(likeness(scene.look(build.region), other) < _SAME_THING for other in bystanders):
            by_form = _by_form(shown, relation, build, scene.layout)
            others = [*bystanders, *(scene.look(thing) for thing in things if thing is not build.region)]
            kin.append((_kinship(look, scene.look(build.region), others) + by_form, build))
    if not kin:
        raise AnchorNotFound("nothing new in view has the build to stand in for it")
    (kinship, build), *rivals = sorted(kin, key=lambda one: -one[0])
    if not kinship >= least:
        raise AnchorNotFound(
            f"nothing of its kind could stand in for it (kinship {kinship:.2f}, under {least:g})"
        )
    if rivals and rivals[0][0] > kinship - _LEAST_LEAD:
        raise AnchorNotFound("two things could equally stand in for it")
    return build, kinship


def _by_form(shown: Build, relation: Grasp | AtRegion, build: Build, layout: Layout) -> float:
    """What their forms add to the kinship of two things."""
    if shown.is_hollow and isinstance(relation, AtRegion):
        return _MISSHAPE_WEIGHT * (_USUAL_MISSHAPE - misshape(shown, build))
    bodies = relation.exemplars[-1].region, layout.readings(build.region)[-1]
    if all(map(is_rounded, (shown, build), bodies)):
        return 0.0
    whole_m = relation.load_m if isinstance(relation, Grasp) and not shown.is_hollow else None
    return -(
        _SHARED_BY_EDGES
        + _FORM_WEIGHT * max(0.0, misshape(shown, build, whole_m) - _ONE_FORM)
        + _STRETCH_WEIGHT * max(0.0, math.log(stretch(shown, build) / _USUAL_STRETCH))
    )


def _able(shown: Build, thing: Region, scene: Scene) -> Build | None:
    """Its build, if it is within reason in size, and is a container or a ring just when the demo's is."""
    size_m = scene.size_m(thing)
    length, _, height = size_m / shown.size_m.clip(min=1e-3)
    if not (
        _LENGTH_RATIOS[0] < length < _LENGTH_RATIOS[1] and _HEIGHT_RATIOS[0] < height < _HEIGHT_RATIOS[1]
    ):
        return None
    build = build_of(thing, size_m)
    if build.is_hollow != shown.is_hollow:
        return None
    is_alike = build.is_hollow or bool(ring_pieces(thing.points_m)) == bool(
        ring_pieces(shown.region.points_m)
    )
    return build if is_alike else None


def _is_hollow(layout: Layout, region: Region) -> bool:
    return build_of(region, layout.size_m(region)).is_hollow


def _kinship(a: Look, b: Look, others: list[Look]) -> float:
    """The cosine of two looks, once what they share with the other things around is taken out."""
    if not (len(a.features) and len(b.features)):
        return 0.0
    means = [other.features.mean(axis=0) for other in others if len(other.features)]
    usual = np.sum(means, axis=0) / max(len(means), _ENOUGH_OTHERS)
    first, second = a.features.mean(axis=0) - usual, b.features.mean(axis=0) - usual
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))
