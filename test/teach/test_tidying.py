import numpy as np
import pytest
from motion.motion_world import HOME, down
from scipy.spatial import KDTree
from teach.teach_world import TICK_S, above, clumsy_path

from play_core.demos.trajectory import Trajectory
from play_core.demos.waypoints import find_waypoints
from play_core.geometry.poses import angle_between, position_of
from play_core.teaching.tidying import UnusableRecording, tidied

GRASP, RELEASE = down([0.45, -0.2, 0.03]), down([0.4, 0.3, 0.2], 0.8)
OPEN_M, HELD_M, EMPTY_M = 0.08, 0.05, 0.001
LIFTED, OVER = above(GRASP, 0.3), above(RELEASE, 0.3)


def recording(*strokes, seed=0, speed_m_s=0.03, tremor_m=0.001, pause_s=8.0):
    """Each stroke is the fingers' opening and its corners. The fingers take a second, and stamps jitter."""
    rng, poses, widths_m = np.random.default_rng(seed), [], [strokes[0][0]]
    for width_m, *corners in strokes:
        waiting = clumsy_path([corners[0]] * 2, rng, speed_m_s, tremor_m, 2.0)
        path = np.concatenate([waiting, clumsy_path(corners, rng, speed_m_s, tremor_m, pause_s)])
        widths_m += list(np.interp(np.arange(len(path)) * TICK_S, [0, 1], [widths_m[-1], width_m]))
        poses += list(path)
    times_s = np.cumsum(TICK_S * rng.uniform(0.3, 1.7, len(poses)))
    return Trajectory(times_s, np.array(poses), np.array(widths_m[1:]))


def pick_and_place(start=HOME, end=HOME, **manner):
    return recording(
        (OPEN_M, start, above(GRASP, max(min(start[2, 3], 0.3), 0.05)), GRASP),
        (HELD_M, GRASP, LIFTED, OVER, RELEASE),
        (OPEN_M, RELEASE, above(RELEASE, min(end[2, 3], 0.3)), end),
        **manner,
    )


def waypoint_poses(trajectory):
    return trajectory.base_from_tcp[[waypoint.index for waypoint in find_waypoints(trajectory)]]


def length_m(trajectory):
    return np.linalg.norm(np.diff(position_of(trajectory.base_from_tcp), axis=0), axis=1).sum()


@pytest.mark.parametrize("seed", range(3))
def test_pauses_and_tremor_go_and_the_path_stays(seed):
    shown, meant = pick_and_place(seed=seed), pick_and_place(tremor_m=0, pause_s=0)
    demo = tidied(shown, HOME, EMPTY_M)
    assert shown.times_s[-1] > 100
    assert demo.times_s[-1] < 25
    assert length_m(shown) > 2 * length_m(meant)
    assert length_m(demo) == pytest.approx(length_m(meant), rel=0.03)
    assert KDTree(position_of(meant.base_from_tcp)).query(position_of(demo.base_from_tcp))[0].max() < 0.005
    assert np.abs(position_of(waypoint_poses(demo) - [GRASP, RELEASE])).max() < 0.002
    assert angle_between(waypoint_poses(demo), np.stack([GRASP, RELEASE])).max() < 0.02


def test_a_steady_demo_keeps_its_waypoints_exactly_and_its_pace():
    shown = pick_and_place(speed_m_s=0.5, tremor_m=0, pause_s=0.3)
    demo = tidied(shown, HOME, EMPTY_M)
    assert waypoint_poses(demo) == pytest.approx(np.stack([GRASP, RELEASE]), abs=1e-5)
    speeds_m_s = np.linalg.norm(np.diff(position_of(demo.base_from_tcp), axis=0), axis=1) / demo.times_s[1]
    assert 0.4 < speeds_m_s.max() < 0.9


def test_a_demo_begun_and_ended_at_its_waypoints_comes_from_home_along_the_fingers():
    demo = tidied(pick_and_place(start=above(GRASP, 0.05), end=RELEASE), HOME, EMPTY_M)
    assert demo.base_from_tcp[[0, -1]] == pytest.approx(np.stack([HOME, HOME]), abs=1e-5)
    grasp, release = find_waypoints(demo)
    for rows, pose in ((slice(grasp.index), GRASP), (slice(release.index, None), RELEASE)):
        offsets_m = position_of(demo.base_from_tcp[rows] - pose)
        assert np.abs(offsets_m[offsets_m[:, 2] < 0.12, :2]).max() < 0.005


def test_a_grasp_of_nothing_is_left_out():
    missed = above(GRASP, 0.1)
    shown = recording(
        (OPEN_M, HOME, missed), (0.0, missed, missed), (OPEN_M, missed, GRASP),
        (HELD_M, GRASP, LIFTED, OVER, RELEASE), (OPEN_M, RELEASE, OVER),
    )  # fmt: skip
    assert len(find_waypoints(shown)) == 4
    assert waypoint_poses(tidied(shown, HOME, EMPTY_M)) == pytest.approx(np.stack([GRASP, RELEASE]), abs=0.02)


def test_a_load_that_settles_in_the_fingers_does_not_move_the_grasp():
    shown = recording(
        (OPEN_M, HOME, GRASP), (HELD_M, GRASP, LIFTED), (HELD_M - 0.0014, LIFTED, OVER, RELEASE),
        (OPEN_M, RELEASE, OVER),
    )  # fmt: skip
    assert waypoint_poses(tidied(shown, HOME, EMPTY_M))[0] == pytest.approx(GRASP, abs=0.02)


def test_a_demo_that_ends_holding_is_not_led_home():
    demo = tidied(recording((OPEN_M, HOME, GRASP), (HELD_M, GRASP, LIFTED)), HOME, EMPTY_M)
    assert demo.base_from_tcp[-1] == pytest.approx(LIFTED, abs=0.02)


@pytest.mark.parametrize(("width_m", "cause"), [(OPEN_M, "never closed"), (0.0, "closed on nothing")])
def test_a_recording_without_a_grasp_is_no_demo(width_m, cause):
    with pytest.raises(UnusableRecording, match=cause):
        tidied(recording((OPEN_M, HOME, GRASP), (width_m, GRASP, LIFTED)), HOME, EMPTY_M)
