import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from motion.motion_references import seeded
from motion.motion_world import BOWL_M, FRUIT, FRUIT_M, FRUIT_RADIUS_M, TABLE, observe
from scipy.optimize import linprog, nnls
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import make_pose, transform
from play_core.motion.cloud import observed_points_m
from play_core.motion.shapes import Convex

RANDOM = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def solid_m(rng):
    return rng.normal(size=(12, 3)) * rng.uniform(0.01, 0.06, 3)


def true_distance_m(vertices_m, point_m):
    """Negative inside. Outside, to the nearest mixture of the vertices."""
    depth_m = (ConvexHull(vertices_m).equations @ [*point_m, 1]).max()
    weights = nnls(np.vstack([vertices_m.T, np.full(len(vertices_m), 1e3)]), [*point_m, 1e3], maxiter=1000)[0]
    return depth_m if depth_m < 0 else np.linalg.norm(weights @ vertices_m - point_m)


@seeded(30)
@given(RANDOM)
def test_a_distance_is_exact_inside_and_never_too_large_outside(rng):
    vertices_m, points_m = solid_m(rng), rng.normal(0, 0.04, (20, 3))
    found_m = Convex.hull(vertices_m).distances_m(points_m, 1.0)
    true_m = np.array([true_distance_m(vertices_m, point_m) for point_m in points_m])
    assert (found_m <= true_m + 1e-4).all()
    assert (found_m >= np.minimum(true_m, 0.5 * true_m) - 1e-4).all()


@seeded(30)
@given(RANDOM)
def test_the_search_of_a_cloud_misses_no_point_that_is_close(rng):
    vertices_m, cloud_m = solid_m(rng), rng.uniform(-0.3, 0.3, (200, 3))
    shape, along = Convex.hull(vertices_m), np.linspace(-1, 1, 25)[:, None]
    poses = make_pose(along * rng.normal(0, 0.2, 3), Rotation.from_rotvec(along * rng.normal(size=3)))
    for pose, found_m in zip(poses, shape.cloud_distances_m(poses, KDTree(cloud_m), 0.02), strict=True):
        local_m = transform(np.linalg.inv(pose), cloud_m)
        close_m = local_m[(local_m @ shape.normals.T - shape.offsets_m).max(axis=1) < 0.02]
        assert found_m <= min([0.02, *(true_distance_m(vertices_m, point_m) for point_m in close_m)]) + 1e-4


@seeded(60)
@given(RANDOM)
def test_a_shape_that_overlaps_a_box_has_no_gap_to_it(rng):
    vertices_m, half_m = solid_m(rng), rng.uniform(0.002, 0.08, 3)
    pose = make_pose(rng.normal(0, 0.06, 3), Rotation.from_rotvec(rng.normal(size=3)))
    (gap_m,) = Convex.hull(vertices_m).box_distances_m(pose[None], -half_m, half_m)
    planes = ConvexHull(transform(pose, vertices_m)).equations

    def overlaps(margin_m):
        bounds_m = np.column_stack([-half_m - margin_m, half_m + margin_m])
        return linprog(np.zeros(3), planes[:, :3], -planes[:, 3], bounds=bounds_m).success

    assert overlaps(0.02) if gap_m < 0 else not overlaps(-1e-4)


def test_noise_and_flying_pixels_leave_no_obstacle_in_the_air():
    points_m = observed_points_m(observe((TABLE, FRUIT)), 1.0, 0.005)
    points_m = points_m[np.linalg.norm(points_m - BOWL_M, axis=1) < 0.45]
    from_fruit_m = np.abs(np.linalg.norm(points_m - FRUIT_M, axis=1) - FRUIT_RADIUS_M)
    assert np.minimum(np.abs(points_m[:, 2]), from_fruit_m).max() < 0.005
    assert (from_fruit_m < 0.002).sum() > 150
