from dataclasses import replace

import numpy as np
import pytest
from builders import DOWN, HELD_M, HOME, OPEN_M, PICK, PLACE, UP, observation, pick_and_place, through
from scipy.spatial.transform import Rotation

from play_core.demos.contacts import Kind, contacts_of
from play_core.demos.demo import read_demo, write_demo
from play_core.demos.visits import find_visits
from play_core.demos.waypoints import find_waypoints
from play_core.errors import BadInput
from play_core.geometry.poses import make_pose, position_of, turn_about
from play_core.perception.holding import is_guided


def visited_m(trajectory):
    visits = find_visits(trajectory, find_waypoints(trajectory))
    return position_of(trajectory.base_from_tcp)[np.array(visits, int).reshape(-1, 2)]


def test_a_plain_carry_visits_nothing():
    assert len(visited_m(pick_and_place())) == 0


def test_a_wipe_is_one_visit_from_touch_down_to_lift_off():
    far = np.add(PLACE, (0.1, 0, 0))
    wipe = pick_and_place(
        PICK, PICK, via=[PICK + UP, PLACE + UP, PLACE, far, PLACE, far, far + UP, PICK + UP]
    )
    np.testing.assert_allclose(visited_m(wipe), [[PLACE, far]], atol=0.03)
    contacts = contacts_of(find_waypoints(wipe), find_visits(wipe, find_waypoints(wipe)))
    assert [(one.kind, one.grasp) for one in contacts] == [
        (Kind.GRASP, None),
        (Kind.VISIT, 0),
        (Kind.RELEASE, 0),
    ]


def test_a_pour_is_a_visit_though_the_hand_stays_put():
    over = (PICK + PLACE) / 2 + UP
    path = pick_and_place(via=[PICK + UP, over, over, PLACE + UP])
    tips_rad = np.interp(path.times_s, [7.4, 8.4, 9.4], [0, 1.7, 0])
    tipped = make_pose(
        position_of(path.base_from_tcp), Rotation.from_rotvec(np.outer(tips_rad, [1, 0, 0])) * DOWN
    )
    np.testing.assert_allclose(visited_m(replace(path, base_from_tcp=tipped)), [[over, over]], atol=1e-6)


def test_a_press_is_a_demo_without_any_grasp_and_a_wave_is_none(tmp_path):
    press = through((0, HOME, OPEN_M), (2, PICK + UP, OPEN_M), (1, PICK, OPEN_M), (2, HOME, OPEN_M))
    write_demo(tmp_path, observation(), press, observation())
    assert (read_demo(tmp_path).waypoints, len(read_demo(tmp_path).visits)) == ((), 1)
    write_demo(tmp_path, observation(), through((0, HOME, OPEN_M), (2, PICK, OPEN_M)), observation())
    with pytest.raises(BadInput, match="no waypoint"):
        read_demo(tmp_path)


def test_doors_drawers_and_lids_are_told_from_things_that_are_carried():
    handle, swing_rad = make_pose(PICK + UP, DOWN), np.linspace(0, 1.2, 30)
    door = turn_about(PLACE, swing_rad) @ handle
    lid = make_pose(np.zeros((30, 3)) + PLACE, Rotation.from_rotvec(np.outer(swing_rad, [-1, 0, 0])))
    drawer = through((0, PICK, HELD_M), (2, PLACE, HELD_M)).base_from_tcp
    assert all(map(is_guided, (door, lid @ make_pose(-PLACE) @ handle, drawer)))
    carried = make_pose(np.outer(np.sin(swing_rad / 1.2 * np.pi), UP)) @ door
    assert not is_guided(carried)
