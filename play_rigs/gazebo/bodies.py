"""The true state of a scene's things, from Gazebo's poses and contact sensors."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from play_core.geometry.poses import Array, from_wxyz, make_pose, position_of, transform
from play_rigs.assets.solids import Box, solid_of
from play_rigs.gazebo.worker import ROBOT, Contact, Vector
from play_rigs.gazebo.world import model_names
from play_rigs.referee import BodyTruth
from play_rigs.scene import Scene


def read_bodies(scene: Scene, things: Sequence[Vector], contacts: Iterable[Contact]) -> dict[str, BodyTruth]:
    """From the worker's reply. Collisions are named `model::link::collision`."""
    names = {model: name for name, model in model_names(scene).items()}
    rows = dict(zip(scene.things, things, strict=True))
    poses = {name: make_pose(row[:3], from_wxyz(np.array(row[3:7]))) for name, row in rows.items()}
    support_n: dict[str, defaultdict[str, float]] = {name: defaultdict(float) for name in scene.things}
    touched = set()
    for own, other, (place_m, normal, force_n) in contacts:
        (model, _, index), other_model = own.split("::"), other.split("::")[0]
        name = names[model]
        if other_model == ROBOT:
            touched.add(name)
        elif other_model in names:
            piece = solid_of(scene.things[name]).pieces[int(index)]
            centre_m: Array = (
                position_of(piece.body_from_box) if isinstance(piece, Box) else piece.points_m.mean(axis=0)
            )
            # Gazebo gives both bodies the same normal and force. A convex piece is pushed towards its centre.
            sign = np.sign(np.dot(normal, transform(poses[name], centre_m) - place_m))
            support_n[name][names[other_model]] += float(sign * force_n[2])
    return {
        name: BodyTruth(poses[name], row[7], row[8], dict(support_n[name]), name in touched)
        for name, row in rows.items()
    }
