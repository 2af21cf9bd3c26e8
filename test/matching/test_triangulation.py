import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from play_core.errors import AnchorNotFound
from play_core.geometry.triangulation import triangulate

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
vectors = st.tuples(*[st.floats(-2, 2)] * 3).map(np.array)


@st.composite
def rigs(draw):
    """A point, and two to four cameras that see it from well apart."""
    point_m = draw(vectors)
    turn = Rotation.from_rotvec(draw(vectors))
    origins_m = []
    for number in range(draw(st.integers(2, 4))):
        azimuth_rad = 0.7 * number + draw(st.floats(0, 0.4))
        direction = turn.apply([np.cos(azimuth_rad), np.sin(azimuth_rad), draw(st.floats(0, 1))])
        origins_m.append(point_m + draw(st.floats(0.2, 3)) * direction)
    return point_m, np.array(origins_m)


@seeded
@given(rigs(), st.floats(1e-3, 1e3))
def test_exact_rays_of_any_length_give_the_point(rig, length):
    point_m, origins_m = rig
    found = triangulate(origins_m, length * (point_m - origins_m), 1e-6)
    np.testing.assert_allclose(found.point_m, point_m, atol=1e-8)


@seeded
@given(rigs(), vectors, vectors, st.integers(0, 1000))
def test_neither_camera_order_nor_frame_matters(rig, turn, shift_m, seed):
    point_m, origins_m = rig
    rng, rotation = np.random.default_rng(seed), Rotation.from_rotvec(turn)
    rays = point_m - origins_m + rng.normal(0, 0.002, origins_m.shape)
    order = rng.permutation(len(rays))
    plain = triangulate(origins_m, rays, 1.0)
    moved = triangulate(rotation.apply(origins_m[order]) + shift_m, rotation.apply(rays[order]), 1.0)
    np.testing.assert_allclose(moved.point_m, rotation.apply(plain.point_m) + shift_m, atol=1e-8)
    assert moved.miss_m == pytest.approx(plain.miss_m, abs=1e-8)


@seeded
@given(rigs(), st.floats(0.001, 0.2))
def test_the_miss_is_the_gap_between_two_rays(rig, gap_m):
    point_m, origins_m = rig[0], rig[1][:2]
    rays = point_m - origins_m
    across = np.cross(*rays) / np.linalg.norm(np.cross(*rays))
    origins_m[1] += gap_m * across
    assert triangulate(origins_m, rays, 1.01 * gap_m).miss_m == pytest.approx(gap_m)
    with pytest.raises(AnchorNotFound, match="miss by"):
        triangulate(origins_m, rays, 0.99 * gap_m)


@seeded
@given(rigs(), st.integers(0, 3))
def test_rays_may_not_meet_behind_any_camera(rig, which):
    point_m, origins_m = rig
    rays = point_m - origins_m
    rays[which % len(rays)] *= -1
    with pytest.raises(AnchorNotFound, match="behind"):
        triangulate(origins_m, rays, np.inf)


@seeded
@given(vectors, vectors, vectors, st.sampled_from([1, -1]))
def test_parallel_and_opposed_rays_are_refused(first_m, second_m, ray, sign):
    assume(np.linalg.norm(ray) > 0.01)
    with pytest.raises(AnchorNotFound, match="parallel"):
        triangulate(np.array([first_m, second_m]), np.array([ray, sign * ray]), np.inf)


@seeded
@given(rigs(), st.sampled_from([np.nan, np.inf, -np.inf]), st.integers(0, 23))
def test_nothing_that_is_not_finite_passes(rig, value, where):
    point_m, origins_m = rig
    both = np.array([origins_m, point_m - origins_m])
    both.flat[where % both.size] = value
    with pytest.raises(AnchorNotFound, match="not finite"):
        triangulate(*both, np.inf)


@pytest.mark.parametrize(
    ("origins_m", "rays", "max_miss_m", "reason"),
    [
        ([[0, 0, 0]], [[0, 0, 1]], 1, "two cameras"),
        ([[0, 0, 0], [1, 0, 0]], [[0, 0, 1], [0, 0, 0]], 1, "no direction"),
        ([[1, 2, 3], [1, 2, 3]], [[0, 0, 1], [1, 0, 1]], 1, "behind"),
        ([[0, 0, 0], [1, 0, 0]], [[0, 0, 1], [-1, 0, 1]], np.nan, "miss by"),
    ],
)
def test_degenerate_rays_and_limits_are_refused(origins_m, rays, max_miss_m, reason):
    with pytest.raises(AnchorNotFound, match=reason):
        triangulate(np.array(origins_m, float), np.array(rays, float), max_miss_m)
