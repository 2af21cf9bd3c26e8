import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from play_cli.bench.robosuite import failure, figures
from play_core.errors import PlayError
from play_core.geometry.poses import invert, make_pose, position_of
from play_core.motion.drive import JointBlock
from play_rigs.kinematics import UrdfKinematics
from play_rigs.robosuite.panda import load_panda, load_safety
from play_rigs.robosuite.rig import OutOfTime, RobosuiteRig
from play_rigs.robosuite.script import motions
from play_rigs.robosuite.tasks import TASKS
from play_rigs.robosuite.wire import CONTROL_HZ, pack, unpack
from play_rigs.robot import load_robot

PANDA = load_robot("panda")
HOME_RAD = np.array(PANDA.home_rad)


@pytest.fixture(scope="module")
def kinematics():
    return UrdfKinematics(load_panda())


def obedient_rig(horizon_s):
    """A rig whose worker is at once wherever it is sent, and the targets of its control steps."""
    sent = []

    def ask(_, positions_rad, **others):
        sent.extend(positions_rad)
        return state_at(positions_rad[-1])

    def state_at(positions_rad):
        zeros = dict.fromkeys(("velocities_rad_s", "torques_nm", "gripper_width_m", "contact_force_n"), 0)
        return {"positions_rad": positions_rad, "base_from_tcp": np.eye(4), **zeros}

    return RobosuiteRig(ask, PANDA, horizon_s, state_at(HOME_RAD)), sent


def ramp(first_row, rows):
    """At 1 rad/s from home."""
    times_s = 0.01 * np.arange(first_row + 1, first_row + rows + 1)
    return JointBlock(0.01, HOME_RAD + times_s[:, None], np.ones((rows, 7)))


def test_blocks_that_end_between_control_steps_lose_no_time():
    rig, sent = obedient_rig(50)
    stamps_s = []
    rig.on_state = lambda state: stamps_s.append(state.stamp_s)
    for row in range(0, 30, 3):
        state = rig.follow(ramp(row, 3))
    assert state.stamp_s == pytest.approx(0.3)
    assert np.allclose(sent - HOME_RAD, (np.arange(len(sent))[:, None] + 0.5) / CONTROL_HZ)
    assert stamps_s == pytest.approx([0.06, 0.12, 0.18, 0.24, 0.3])


def test_nothing_moves_past_the_horizon():
    rig, sent = obedient_rig(0.1)
    with pytest.raises(OutOfTime, match=r"0\.1 s"):
        rig.follow(ramp(0, 20))
    with pytest.raises(OutOfTime):
        rig.grip(None)
    assert len(sent) == 0.1 * CONTROL_HZ


def test_a_target_that_is_not_finite_is_not_sent():
    rig, sent = obedient_rig(50)
    with pytest.raises(PlayError, match="not finite"):
        rig.follow(JointBlock(0.01, np.full((1, 7), np.nan), np.zeros((1, 7))))
    assert not sent


def test_a_flipped_depth_image_survives_the_pipe():
    depth_m = np.array([[0.5, np.nan, 0.7], [1, 2, 3]], np.float32)[::-1]
    np.testing.assert_array_equal(unpack(json.loads(json.dumps(pack(depth_m)))), depth_m, strict=True)


def test_the_keep_out_box_follows_the_table_and_nothing_else_changes():
    level, lowered = load_safety(0), load_safety(-0.1)
    assert lowered.keep_out[0].upper_m[2] == pytest.approx(level.keep_out[0].upper_m[2] - 0.1)
    assert lowered.model_dump(exclude={"keep_out"}) == level.model_dump(exclude={"keep_out"})


@pytest.mark.parametrize("yaw_degrees", [0, 50, 130, 200, 310])
def test_the_script_brings_a_nut_at_any_yaw_straight_onto_the_peg_within_the_joint_limits(
    kinematics, yaw_degrees
):
    nut = make_pose((0.447, 0.2, -0.082), Rotation.from_euler("z", yaw_degrees, degrees=True))
    peg = make_pose((0.79, 0.1, -0.062))
    chunk = motions(TASKS["square"], kinematics.tcp_pose(HOME_RAD), nut, peg)[0]
    grasp, release = np.flatnonzero(np.diff(chunk.grasping)) + 1
    poses = chunk.base_from_tcp

    placed = invert(peg) @ poses[release] @ invert(poses[grasp]) @ nut
    assert np.allclose(position_of(placed)[:2], 0)
    assert np.allclose(placed[:3, 0], (-1, 0, 0))
    for start, end in ((0, grasp), (grasp, release)):
        offsets_m = position_of(poses[start:end] - poses[end])
        last = (offsets_m[:, 2] < 0.08) & (np.linalg.norm(offsets_m, axis=1) < 0.15)
        assert np.abs(offsets_m[last, :2]).max() < 1e-4
    assert len(kinematics.solve_path(HOME_RAD, poses)) == len(poses)


def result(task, succeeded, demo="demo_3", **others):
    usual = {"trial": 7, "motion_s": 10, "rejections": {}, "mishaps": []}
    return {"task": task, "succeeded": succeeded, "demo": demo, **usual, **others}


def test_a_refusal_counts_as_a_failure_of_its_own_task():
    scored = figures([result("stack", True), result("square", False, None), result("square", True)])
    assert (scored["stack"], scored["square"], scored["square_refused"]) == (1, 0.5, 0.5)
    assert scored["square_interval"] == pytest.approx((0.0945, 0.9055))


def test_only_failures_get_a_line_and_it_says_why():
    assert failure(result("stack", True, mishaps=["missed"])) is None
    assert failure(result("stack", False, mishaps=["missed"])) == "stack 7 failed: from demo_3; missed"
    refused = result("square", False, None, rejections={"a": "unlike", "b": "unlike", "c": "out of\nreach"})
    assert failure(refused) == "square 7 failed: refused; unlike | out of reach"
