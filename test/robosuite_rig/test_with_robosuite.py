import numpy as np
import pytest

from play_core.demos.demo import read_demo
from play_core.errors import PlayError
from play_core.geometry.poses import angle_between, invert, position_of, transform
from play_core.motion.kinematics import Role
from play_core.resources import share_dir
from play_rigs.robosuite.script import record
from play_rigs.robosuite.suite import Suite
from play_rigs.robosuite.tasks import TASKS

pytestmark = pytest.mark.skipif(
    not (share_dir() / ".run/envs/robosuite/venv/packages.done").exists(),
    reason="robosuite's environment is too large for CI; `./run setup robosuite` installs it",
)


@pytest.fixture(scope="module", params=TASKS)
def suite(request):
    with Suite(request.param) as running:
        yield running


def test_depth_lands_on_the_true_table_and_object(suite):
    task = suite.task
    rig, _ = suite.begin([5])
    (base_from_thing,) = suite.truth(task.thing)
    centres_m, halves_m = np.array(task.boxes_m).transpose(1, 0, 2)
    for view in rig.observe().views.values():
        points_m = view.points_m().reshape(-1, 3)
        heights_m = points_m[:, 2] - task.table_height_m
        assert np.mean(np.abs(heights_m) < 1e-4) > 0.3
        local_m = transform(invert(base_from_thing), points_m[heights_m > 0.001])
        outside_m = (np.abs(local_m[:, None] - centres_m) - halves_m).max(axis=2).min(axis=1)
        # Half a pixel is 0.7 mm.
        assert np.sum(outside_m < 0.005) > 300
        assert np.abs(outside_m[outside_m < 0.005]).max() < 2e-4


def test_the_gate_has_the_fingers_where_they_are(suite):
    rig, _ = suite.begin([5])
    state, kinematics = rig.state(), suite.kinematics
    poses = kinematics.link_poses(state.positions_rad, state.gripper_width_m)
    bodies = suite.truth("gripper0_right_leftfinger", "gripper0_right_rightfinger")
    links = poses[list({part.link for part in kinematics.parts if part.role is Role.FINGER})]
    gaps_m = np.linalg.norm(position_of(bodies)[:, None] - position_of(links), axis=2)
    assert gaps_m.min(axis=1).max() < 0.001
    assert np.allclose(position_of(poses[kinematics.tcp_link]), position_of(state.base_from_tcp), atol=1e-4)
    assert angle_between(poses[kinematics.tcp_link], state.base_from_tcp) < 0.001
    assert rig.grip(30).gripper_width_m == 0
    assert rig.grip(None).gripper_width_m == kinematics.max_opening_m


def test_the_script_passes_a_check_that_fails_at_the_start_and_leaves_no_trace(suite, tmp_path):
    def start(seed):
        suite.begin([seed])
        assert not suite.succeeded()
        return suite.truth(suite.task.thing)

    before = start(1)
    record(suite, [2], tmp_path)
    assert suite.succeeded()
    assert len(read_demo(tmp_path).waypoints) >= 2
    assert np.array_equal(start(1), before)
    assert not np.allclose(start(3), before)


def test_a_worker_that_fails_says_why_and_stays_closed():
    with Suite("stack") as suite:
        with pytest.raises(PlayError, match="no_such_body"):
            suite.truth("no_such_body")
        with pytest.raises(PlayError, match="closed"):
            suite.succeeded()
