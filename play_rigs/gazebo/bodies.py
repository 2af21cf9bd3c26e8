"""The true state of a scene's things, from Gazebo's poses and contact sensors."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from play_core.geometry.poses import Array, angle_between, from_wxyz, make_pose, position_of, transform
from play_rigs.assets.pieces import Box
from play_rigs.gazebo.worker import ROBOT, Contact, Vector
from play_rigs.gazebo.world import model_names, pieces_of
from play_rigs.referee import BodyTruth
from play_rigs.scene import Scene

WATCH_S = 0.048
"""Speeds are means over this long, since what rests in a container trembles from step to step."""


def read_bodies(
    scene: Scene, before: Sequence[Vector], after: Sequence[Vector], contacts: Iterable[Contact]
) -> dict[str, BodyTruth]:
    """From the things' poses `WATCH_S` apart. Collisions are named `model::link::collision`."""
    names = {model: name for name, model in model_names(scene).items()}
    earlier, poses = (
        {
            name: make_pose(row[:3], from_wxyz(np.array(row[3:])))
            for name, row in zip(scene.things, rows, strict=True)
        }
        for rows in (before, after)
    )
    support_n: dict[str, defaultdict[str, float]] = {name: defaultdict(float) for name in scene.things}
    touched = set()
    for own, other, (place_m, normal, force_n) in contacts:
        (model, _, index), other_model = own.split("::"), other.split("::")[0]
        name = names[model]
        if other_model == ROBOT:
            touched.add(name)
        elif other_model in names:
            piece = pieces_of(scene.things[name])[int(index)]
            centre_m: Array = (
                position_of(piece.body_from_box) if isinstance(piece, Box) else piece.points_m.mean(axis=0)
            )
            # Gazebo gives both bodies the same normal and force. A convex piece is pushed towards its centre.
            sign = np.sign(np.dot(normal, transform(poses[name], centre_m) - place_m))
            support_n[name][names[other_model]] += float(sign * force_n[2])
    return {
        name: BodyTruth(
            pose,
            float(np.linalg.norm(position_of(pose) - position_of(earlier[name]))) / WATCH_S,
            float(angle_between(pose, earlier[name])) / WATCH_S,
            dict(support_n[name]),
            name in touched,
        )
        for name, pose in poses.items()
    }
