"""Perception's matches and a policy's proposals, to and from messages."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from play_core.geometry.poses import Array
from play_core.perception.anchors import Anchor, DemoMatch, Thing
from play_core.perception.cloud import Cloud
from play_core.policy import Option, Proposal
from play_nodes import convert
from robot_play import msg


def proposal_to_msg(proposal: Proposal) -> Any:
    options = [
        msg.Option(
            demo=option.demo,
            chunk=convert.chunk_to_msg(option.chunk),
            waypoints=convert.poses_to_msg(option.waypoints),
            confidence=float(option.confidence),
            pause=-1 if option.pause is None else option.pause,
            placed=convert.sequence(option.placed),
            is_steered=option.is_steered,
        )
        for option in proposal.options
    ]
    rejections = [msg.Rejection(name=name, reason=reason) for name, reason in proposal.rejections.items()]
    return msg.Proposal(
        options=options, rejections=rejections, change=proposal.change, setback=proposal.setback
    )


def proposal_from_msg(proposal: Any) -> Proposal:
    options = [
        Option(
            option.demo,
            convert.chunk_from_msg(option.chunk),
            convert.poses_from_msg(option.waypoints),
            option.confidence,
            None if option.pause < 0 else option.pause,
            convert.rows_of(option.placed, 3, "placed"),
            option.is_steered,
        )
        for option in proposal.options
    ]
    rejections = {rejection.name: rejection.reason for rejection in proposal.rejections}
    return Proposal(options, rejections, proposal.change, proposal.setback)


def taken_from_msg(request: Any) -> int | None:
    return None if request.taken < 0 else int(request.taken)


def things_to_msg(things: Mapping[str, Thing]) -> list[Any]:
    return [
        msg.Thing(name=name, shape=_shape_to_msg(thing.shape), load=convert.points_to_msg(thing.load_m))
        for name, thing in things.items()
    ]


def things_from_msg(things: Iterable[Any]) -> dict[str, Thing]:
    return {one.name: Thing(_shape_from_msg(one.shape), convert.points_from_msg(one.load)) for one in things}


def covered_to_fields(covered: Array | None) -> dict[str, Any]:
    return {} if covered is None else {"spread": True, "covered": convert.sequence(covered)}


def covered_from_msg(request: Any) -> Array | None:
    return convert.rows_of(request.covered, 3, "covered") if request.spread else None


def match_to_msg(match: DemoMatch) -> Any:
    return msg.DemoMatch(
        demo=match.demo,
        anchors=list(map(_anchor_to_msg, match.anchors)),
        rejection=match.rejection,
        visits=[row for visit in match.visits for row in visit],
    )


def match_from_msg(match: Any) -> DemoMatch:
    visits = tuple((int(first), int(last)) for first, last in convert.rows_of(match.visits, 2, "visits"))
    return DemoMatch(match.demo, tuple(map(_anchor_from_msg, match.anchors)), match.rejection, visits)


def _shape_to_msg(shape: Cloud | None) -> Any:
    rows = np.empty(0) if shape is None else np.hstack([shape.points_m, shape.lab, shape.toward_camera])
    return convert.sequence(rows, "f")


def _shape_from_msg(values: Any) -> Cloud:
    return Cloud(*np.hsplit(convert.rows_of(values, 9, "shape"), 3))


def _anchor_to_msg(anchor: Anchor) -> Any:
    return msg.Anchor(
        scene_from_demo=convert.poses_to_msg(anchor.scene_from_demo),
        confidence=float(anchor.confidence),
        load=convert.points_to_msg(anchor.load_m),
        load_from_demo=[] if anchor.load_from_demo is None else convert.poses_to_msg(anchor.load_from_demo),
        shape=_shape_to_msg(anchor.shape),
        is_stand_in=anchor.is_stand_in,
        room_m=[] if anchor.room_m is None else convert.sequence(anchor.room_m, "f"),
        follows=-1 if anchor.follows is None else anchor.follows,
        costs_rad=[] if anchor.costs_rad is None else convert.sequence(anchor.costs_rad, "f"),
    )


def _anchor_from_msg(anchor: Any) -> Anchor:
    return Anchor(
        convert.poses_from_msg(anchor.scene_from_demo),
        anchor.confidence,
        convert.points_from_msg(anchor.load),
        convert.poses_from_msg(anchor.load_from_demo) if anchor.load_from_demo else None,
        _shape_from_msg(anchor.shape) if anchor.shape else None,
        anchor.is_stand_in,
        np.array(anchor.room_m, float) if anchor.room_m else None,
        None if anchor.follows < 0 else anchor.follows,
        np.array(anchor.costs_rad, float) if anchor.costs_rad else None,
    )
