import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from play_core.geometry.camera import Camera
from play_core.geometry.points import depth_inside, enclosing_circle, outline, voxel_labels
from play_core.geometry.poses import (
    angle_between,
    from_wxyz,
    invert,
    make_pose,
    rotation_of,
    transform,
    turn_about,
    wxyz_of,
)

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
MATRIX = np.array([[580, 0, 317.0], [0, 575, 243.0], [0, 0, 1]])


def random_pose(rng):
    return make_pose(rng.normal(size=3), Rotation.from_quat(rng.normal(size=4)))


@given(generators)
def test_inverse_is_the_matrix_inverse(rng):
    poses = np.stack([random_pose(rng) for _ in range(3)])
    np.testing.assert_allclose(invert(poses), np.linalg.inv(poses), atol=1e-9)


@given(generators)
def test_a_stack_of_poses_moves_points_as_each_does(rng):
    poses, points = np.stack([random_pose(rng) for _ in range(3)]), rng.normal(size=(3, 3))
    expected = [rotation_of(pose).apply(points) + pose[:3, 3] for pose in poses]
    np.testing.assert_allclose(transform(poses, points), expected, atol=1e-9)


@given(generators)
def test_angle_between_agrees_with_scipy(rng):
    a, b = random_pose(rng), random_pose(rng)
    assert angle_between(a, b) == pytest.approx((rotation_of(a).inv() * rotation_of(b)).magnitude(), abs=1e-6)


def test_turn_about_keeps_its_axis_and_turns_left():
    turn = turn_about(np.array([1.0, 1.0, 0.0]), np.pi / 2)
    np.testing.assert_allclose(
        transform(turn, np.array([[1.0, 1, 5], [2, 1, 0]])), [[1, 1, 5], [1, 2, 0]], atol=1e-9
    )


def test_mujoco_order_puts_w_first():
    assert wxyz_of(Rotation.identity()).tolist() == [1, 0, 0, 0]
    np.testing.assert_allclose(from_wxyz([0, 1, 0, 0]).as_rotvec(), [np.pi, 0, 0])


@given(generators)
def test_projection_agrees_with_opencv_and_back_projection_undoes_it(rng):
    camera = Camera(640, 480, MATRIX, random_pose(rng))
    points = transform(camera.base_from_camera, rng.uniform([-0.3, -0.3, 0.2], [0.3, 0.3, 2], (5, 3)))
    extrinsics = invert(camera.base_from_camera)
    expected = cv2.projectPoints(
        points, rotation_of(extrinsics).as_rotvec(), extrinsics[:3, 3], MATRIX, None
    )[0]
    pixels, depth_m = camera.project(points)
    np.testing.assert_allclose(pixels, expected[:, 0], atol=1e-5)
    np.testing.assert_allclose(camera.back_project(pixels, depth_m), points, atol=1e-9)


def test_a_point_behind_the_camera_is_not_in_its_image():
    camera = Camera(640, 480, MATRIX, np.eye(4))
    assert camera.contains(camera.project(np.array([[0, 0, 1.0], [0, 0, -1.0]]))[0]).tolist() == [True, False]


def test_resizing_keeps_the_image_edges():
    camera = Camera(640, 480, MATRIX, np.eye(4))
    corners = camera.back_project(np.array([[-0.5, -0.5], [639.5, 479.5]]), np.ones(2))
    np.testing.assert_allclose(camera.resized(320, 120).project(corners)[0], [[-0.5, -0.5], [319.5, 119.5]])


@given(generators)
def test_depth_inside_agrees_with_opencv(rng):
    hull, points = outline(rng.normal(size=(12, 3))), rng.normal(size=(20, 2))
    expected = np.array([cv2.pointPolygonTest(hull, tuple(point), True) for point in points.tolist()])
    found = depth_inside(hull, points)
    np.testing.assert_allclose(found[expected > 0], expected[expected > 0], atol=1e-5)
    assert (found[expected < -1e-5] < 0).all()


@given(generators)
def test_the_enclosing_circle_encloses_and_touches(rng):
    points = rng.uniform(-0.2, 0.2, (30, 3))
    centre, radius = enclosing_circle(points)
    assert np.linalg.norm(points[:, :2] - centre, axis=1).max() == pytest.approx(radius, abs=1e-5)


@given(generators)
def test_points_share_a_label_only_within_a_voxel(rng):
    points = rng.uniform(-0.02, 0.02, (60, 3))
    labels, cells = voxel_labels(points, 0.01), np.floor(points / 0.01)
    assert ((labels[:, None] == labels) == (cells[:, None] == cells).all(axis=-1)).all()
