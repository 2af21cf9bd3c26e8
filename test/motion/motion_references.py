"""What the gate is held against: the Panda's published geometry and limits, worked out without its code."""

from functools import cache

import numpy as np
import trimesh
from hypothesis import settings
from motion.motion_world import ROBOT, safety
from scipy.spatial.transform import Rotation

# Craig's convention: a, d and alpha, from the maker's control interface documentation.
_DH = [
    (0, 0.333, 0),
    (0, 0, -np.pi / 2),
    (0, 0.316, np.pi / 2),
    (0.0825, 0, np.pi / 2),
    (-0.0825, 0.384, -np.pi / 2),
    (0, 0, np.pi / 2),
    (0.088, 0, np.pi / 2),
]
_FLANGE_M, _HAND_M = 0.107, 0.1034


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None)


def _screw(axis, turn_rad, shift_m):
    poses = np.tile(np.eye(4), (np.size(turn_rad), 1, 1))
    poses[:, :3, :3] = Rotation.from_rotvec(np.outer(turn_rad, np.eye(3)[axis])).as_matrix()
    poses[:, axis, 3] = shift_m
    return poses


def frames(positions_rad):
    """The (N, 4, 4) poses of each moving link, by name, and of "tcp"."""
    pose, poses = np.eye(4), {}
    for number, ((a_m, d_m, alpha_rad), turn_rad) in enumerate(
        zip(_DH, np.atleast_2d(positions_rad).T, strict=True)
    ):
        pose = poses[f"panda_link{number + 1}"] = pose @ _screw(0, alpha_rad, a_m) @ _screw(2, turn_rad, d_m)
    poses["panda_hand"] = pose @ _screw(2, -np.pi / 4, _FLANGE_M)
    return poses | {"tcp": poses["panda_hand"] @ _screw(2, 0, _HAND_M)}


@cache
def _skin_m(link):
    mesh = ROBOT.read_urdf().find(f"link[@name='{link}']/collision/geometry/mesh")
    return trimesh.sample.sample_surface(trimesh.load_mesh(mesh.get("filename")), 1500, seed=0)[0]


def gaps_to_point_m(positions_rad, point_m):
    """How near the surface of each link, fingers aside, comes to a point."""
    return {
        link: np.linalg.norm(
            _skin_m(link) - (np.linalg.inv(poses) @ [*point_m, 1])[:, None, :3], axis=2
        ).min()
        for link, poses in frames(positions_rad).items()
        if link != "tcp"
    }


def hand_velocities(targets_rad):
    """Linear and angular, each (N - 1, 3), for targets 10 ms apart."""
    poses = frames(np.array(targets_rad))["tcp"]
    turns = Rotation.from_matrix(poses[:, :3, :3])
    return np.diff(poses[:, :3, 3], axis=0) / 0.01, (turns[1:] * turns[:-1].inv()).as_rotvec() / 0.01


def hand_speeds_m_s(targets_rad):
    return np.linalg.norm(hand_velocities(targets_rad)[0], axis=1)


def assert_within_limits(targets_rad, braking=False):
    """Everything that a drive was sent, counting the start from rest and the stop."""
    limits, allowed = ROBOT.limits, safety()
    targets_rad = np.pad(targets_rad, ((3, 3), (0, 0)), mode="edge")
    assert (targets_rad >= limits.lower_rad).all()
    assert (targets_rad <= limits.upper_rad).all()
    assert hand_speeds_m_s(targets_rad).max() <= allowed.max_speed_m_s * 1.001
    shares = (
        allowed.velocity_share,
        allowed.braking_share if braking else allowed.acceleration_share,
        allowed.jerk_share,
    )
    joint = limits.velocity_rad_s, limits.acceleration_rad_s2, limits.jerk_rad_s3
    linear = limits.tcp_velocity_m_s, limits.tcp_acceleration_m_s2, limits.tcp_jerk_m_s3
    angular = limits.tcp_velocity_rad_s, limits.tcp_acceleration_rad_s2, limits.tcp_jerk_rad_s3
    hand = hand_velocities(targets_rad)
    for order, share in enumerate(shares):
        rates = np.diff(targets_rad, order + 1, axis=0) / 0.01 ** (order + 1)
        assert (np.abs(rates) / joint[order]).max() <= share * 1.001
        for velocities, bounds in zip(hand, (linear, angular), strict=True):
            rates = np.diff(velocities, order, axis=0) / 0.01**order
            assert np.linalg.norm(rates, axis=1).max() / bounds[order] <= share * 1.001


def gaps_to_line_m(points_m, corners_m):
    """The distance of each point from the broken line through the corners."""
    starts_m, steps_m = corners_m[:-1], np.diff(corners_m, axis=0)
    offsets_m = np.asarray(points_m)[:, None] - starts_m
    shares = ((offsets_m * steps_m).sum(axis=2) / (steps_m**2).sum(axis=1).clip(1e-18)).clip(0, 1)
    return np.linalg.norm(offsets_m - shares[..., None] * steps_m, axis=2).min(axis=1)
