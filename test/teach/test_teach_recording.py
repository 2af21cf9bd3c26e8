from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from builders import HELD_M, OPEN_M, arm_state, pick_and_place
from motion.motion_world import KINEMATICS, FakeDrive

from play_core.demos.waypoints import find_waypoints
from play_core.errors import BadInput, PlayError
from play_core.geometry.poses import invert, make_pose
from play_core.teaching.recording import Recording
from play_core.teaching.teleoperation import Teleoperation, check_topic, start_fault
from play_core.teaching.tidying import UnusableRecording

SHOWN = pick_and_place()
ROWS = len(SHOWN.times_s)
CARRYING, GRIPPING = range(60, 80), range(45, 52)
AT_HOME = FakeDrive().state()
LINKS = dict(zip(KINEMATICS.link_names, KINEMATICS.link_poses(AT_HOME.positions_rad, OPEN_M), strict=True))


@dataclass
class Feed:
    value: object = None
    topic: str = "/teleop"
    link_from_tcp: np.ndarray = field(default_factory=lambda: np.eye(4))
    foreign_frame: str = ""
    silence: str = "was silent"

    def latest(self):
        return self.value


def state_at(row):
    pose, width_m = SHOWN.base_from_tcp[row], SHOWN.gripper_width_m[row]
    return replace(arm_state(1.7e9 + SHOWN.times_s[row]), base_from_tcp=pose, gripper_width_m=width_m)


def record(read=state_at, pose=None, width=None, max_gap_s=0.3):
    """Each argument gives the value at a row. A pose of None is not published."""
    poses, widths, row, heard_row = pose and Feed(), width and Feed(), 0, 0
    recording = Recording(
        lambda: read(row), KINEMATICS, Teleoperation(poses, widths), max_gap_s, lambda: SHOWN.times_s[row]
    )
    for row in range(ROWS):
        if poses:
            heard_row = heard_row if pose(row) is None else row
            if pose(heard_row) is not None:
                poses.value = pose(heard_row), SHOWN.times_s[row] - SHOWN.times_s[heard_row]
        if widths:
            widths.value = width(row)
        recording.sample()
    return recording.finish()


def lost(row):
    raise PlayError("no joint states")


@pytest.mark.parametrize(
    "faulty",
    [lost, lambda row: state_at(CARRYING[0]), lambda row: replace(state_at(row), gripper_width_m=np.nan)],
)
def test_an_arm_that_is_lost_frozen_or_not_finite_leaves_no_hole(faulty):
    with pytest.raises(UnusableRecording, match="hole"):
        record(lambda row: faulty(row) if row in CARRYING else state_at(row))
    recorded, _ = record(lambda row: faulty(row) if row in CARRYING[:3] else state_at(row))
    assert len(recorded.times_s) < ROWS
    assert np.isfinite(recorded.gripper_width_m).all()
    assert np.diff(recorded.times_s).min() > 0


def test_a_topic_may_be_silent_only_while_the_arm_waits():
    with pytest.raises(UnusableRecording, match="/teleop was silent"):
        record(pose=lambda row: None if row in CARRYING else SHOWN.base_from_tcp[row])
    recorded, notes = record(pose=lambda row: None if row in GRIPPING[1:] else SHOWN.base_from_tcp[row])
    assert recorded.base_from_tcp == pytest.approx(SHOWN.base_from_tcp)
    assert not notes


def test_a_topics_poses_are_recorded_if_the_arm_bears_them_out():
    told = make_pose([0.003, 0, 0]) @ SHOWN.base_from_tcp
    recorded, notes = record(pose=lambda row: told[row])
    assert recorded.base_from_tcp == pytest.approx(told)
    assert not notes


@pytest.mark.parametrize(
    ("rows", "cause"), [(GRIPPING, "15 mm"), (CARRYING[:1], "went where the arm did not")]
)
def test_poses_that_the_arm_did_not_follow_give_way_to_the_measured(rows, cause):
    off = make_pose([0.015 if len(rows) > 1 else 0.2, 0, 0])
    recorded, (note,) = record(
        pose=lambda row: (off if row in rows else np.eye(4)) @ SHOWN.base_from_tcp[row]
    )
    assert cause in note
    assert recorded.base_from_tcp == pytest.approx(SHOWN.base_from_tcp)


def test_goals_far_apart_give_way_to_the_measured_path():
    goals = [*range(60), *[79] * 20, *range(80, ROWS)]
    recorded, (note,) = record(pose=lambda row: SHOWN.base_from_tcp[goals[row]])
    assert "jumps" in note
    assert recorded.base_from_tcp == pytest.approx(SHOWN.base_from_tcp)


def test_a_command_to_close_is_recorded_with_the_objects_width():
    recorded, notes = record(width=lambda row: 0.0 if SHOWN.gripper_width_m[row] < OPEN_M else OPEN_M)
    assert find_waypoints(recorded) == find_waypoints(SHOWN)
    assert recorded.gripper_width_m.min() == HELD_M
    assert not notes


def test_a_gripper_topic_that_misses_a_grasp_gives_way_to_the_fingers():
    recorded, (note,) = record(width=lambda row: OPEN_M)
    assert "--gripper-range" in note
    assert find_waypoints(recorded) == find_waypoints(SHOWN)


FLANGE_FROM_TCP = invert(LINKS["panda_link8"]) @ AT_HOME.base_from_tcp
IN_MILLIMETRES = AT_HOME.base_from_tcp * [1, 1, 1, 1000]
ELSEWHERE = make_pose([0, 0, 0.75]) @ AT_HOME.base_from_tcp


@pytest.mark.parametrize(
    ("feed", "fix"),
    [
        (Feed((LINKS["panda_link8"], 0)), "103 mm and 45°.*give --poses-of panda_link8"),
        (Feed((LINKS["panda_hand"], 0), foreign_frame="world"), "give --poses-of panda_hand"),
        (
            Feed((AT_HOME.base_from_tcp @ FLANGE_FROM_TCP, 0), link_from_tcp=FLANGE_FROM_TCP),
            "leave out --poses-of",
        ),
        (Feed((ELSEWHERE, 0), foreign_frame="world"), "give --poses-in world"),
        (Feed((ELSEWHERE, 0)), "another frame than the base"),
        (Feed((IN_MILLIMETRES, 0)), "millimetres"),
    ],
)
def test_poses_that_are_not_the_fingertips_are_refused_with_the_fix(feed, fix):
    with pytest.raises(BadInput, match=fix) as caught:
        check_topic(feed, lambda: AT_HOME, KINEMATICS, patience_s=0)
    assert start_fault(Teleoperation(feed), AT_HOME, KINEMATICS) == str(caught.value)


def test_a_topic_that_speaks_only_after_the_start_is_checked_then():
    assert not check_topic(Feed(), lambda: AT_HOME, KINEMATICS, patience_s=0)
    for value in (None, (ELSEWHERE, 60)):
        assert start_fault(Teleoperation(Feed(value)), AT_HOME, KINEMATICS) is None
    with pytest.raises(UnusableRecording, match="/teleop was silent"):
        record(pose=lambda row: None)
    with pytest.raises(UnusableRecording, match="give --poses-of panda_link8"):
        record(
            lambda row: replace(AT_HOME, stamp_s=SHOWN.times_s[row]),
            pose=lambda row: LINKS["panda_link8"] if row > 30 else None,
        )
