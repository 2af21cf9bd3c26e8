"""Shifts the views of a scene until they agree, since cameras that are each a little off blur every shape.

What remains is their mean error, which moves all things alike.
"""

from collections.abc import Sequence

import numpy as np

from play_core.geometry.poses import position_of
from play_core.perception.cloud import Cloud, PointImage, join, voxelise
from play_core.perception.icp import SHIFT, Target
from play_core.perception.surfaces import Surface

_STRIDE_PX = 4
_LEAST_POINTS = 500
_AGREED_M = 0.0005
_SCALES_M = (0.004, 0.003, 0.002, 0.002, 0.001)
_SAMPLE = 1500
# More than this is no slight miscalibration, and is for `doctor` to find.
_MOST_SHIFT_M = 0.008


def agree_in_height(images: Sequence[PointImage], surface: Surface) -> bool:
    """Move the images up or down onto one surface. Returns whether any had to move."""
    offsets_m = {}
    for image in images:
        points_m = image.points_m[::_STRIDE_PX, ::_STRIDE_PX]
        points_m = points_m[surface.holds(points_m)]
        if len(points_m) >= _LEAST_POINTS:
            offsets_m[image] = float(np.median(points_m[:, 2] - surface.height_at(points_m)))
    if not offsets_m or np.ptp(list(offsets_m.values())) < _AGREED_M:
        return False
    for image, offset_m in offsets_m.items():
        image.points_m[..., 2] -= offset_m - np.mean(list(offsets_m.values()))
    return True


def agree_sideways(clouds: Sequence[Cloud]) -> list[Cloud]:
    """Each view's cloud of what stands on the surfaces, moved level onto the others."""
    coarse = {number: voxelise(cloud) for number, cloud in enumerate(clouds) if len(cloud) >= _LEAST_POINTS}
    shifts_m, agreed = np.zeros((len(clouds), 3)), list[Cloud]()
    for number in sorted(coarse, key=lambda number: -len(coarse[number])):
        cloud = coarse[number]
        if agreed:
            pose = Target(join(agreed)).settle(*cloud.sample(_SAMPLE), np.eye(4)[None], _SCALES_M, SHIFT)[0]
            if np.linalg.norm(position_of(pose)) < _MOST_SHIFT_M:
                shifts_m[number, :2] = position_of(pose)[:2]
        agreed.append(Cloud(cloud.points_m + shifts_m[number], cloud.lab, cloud.toward_camera))
    if coarse:
        shifts_m[list(coarse)] -= shifts_m[list(coarse)].mean(axis=0)
    return [
        Cloud(cloud.points_m + shift_m, cloud.lab, cloud.toward_camera)
        for cloud, shift_m in zip(clouds, shifts_m, strict=True)
    ]
