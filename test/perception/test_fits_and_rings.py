import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from play_core.geometry.poses import transform, turn_about
from play_core.motion.rings import ring_pieces
from play_core.perception.fits import centring_m

GRID_M = np.mgrid[-0.05:0.05:0.003, -0.05:0.05:0.003].reshape(2, -1).T
RADII_M = np.linalg.norm(GRID_M, axis=1)
offsets = st.tuples(st.floats(-0.0025, 0.0025), st.floats(-0.0025, 0.0025), st.just(0.0))


def disc(inner_m, outer_m, *heights_m):
    flat_m = GRID_M[(inner_m <= RADII_M) & (outer_m > RADII_M)]
    return np.vstack([np.column_stack([flat_m, np.full(len(flat_m), z_m)]) for z_m in heights_m])


@settings(max_examples=10)
@given(offsets)
def test_a_pod_is_centred_in_its_holder_and_a_nut_on_its_peg(offset_m):
    pod, holder = disc(0, 0.022, 0, 0.04), np.vstack([disc(0.024, 0.04, 0.03), disc(0, 0.024, 0)])
    nut, peg = disc(0.018, 0.04, 0, 0.02), disc(0, 0.015, 0.1)
    for load_m, place_m in ((pod, holder), (nut, peg)):
        np.testing.assert_allclose(centring_m(load_m + offset_m, place_m), np.negative(offset_m), atol=0.0008)


def test_a_load_beside_one_wall_or_on_a_plate_is_left_where_the_demo_put_it():
    pod, wall = disc(0, 0.022, 0, 0.04), disc(0.024, 0.04, 0.03)
    assert not centring_m(pod, wall[wall[:, 0] > 0.01]).any()
    assert not centring_m(pod, disc(0, 0.05, 0)).any()


@pytest.mark.parametrize("axes", [[0, 1, 2], [2, 0, 1]])
@pytest.mark.parametrize("yaw_rad", [0.0, 0.7])
def test_the_gate_leaves_a_rings_hole_open_whether_it_lies_or_stands(axes, yaw_rad):
    turn = turn_about(np.zeros(3), yaw_rad)
    ring_m = transform(turn, disc(0.02, 0.032, -0.01, 0.01)[:, axes])
    spots_m = transform(turn, np.array([[0, 0, 0], [0.024, 0.01, 0]])[:, axes])
    hole_m, wall_m = np.min([piece.distances_m(spots_m, 1.0) for piece in ring_pieces(ring_m)], axis=0)
    assert (hole_m > 0.01, wall_m < 0) == (True, True)


def test_a_solid_and_an_arch_are_no_rings():
    arch_m = disc(0.02, 0.032, -0.01, 0.01)
    assert ring_pieces(disc(0, 0.03, 0.02)) == ring_pieces(arch_m[arch_m[:, 0] > -0.01]) == ()
