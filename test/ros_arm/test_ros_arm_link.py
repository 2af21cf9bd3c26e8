"""The ros2_control client against the stand-in, whose controller counts each goal that breaks a limit."""

from contextlib import ExitStack, closing

import numpy as np
import pytest
from motion.motion_world import KINEMATICS, ROBOT
from ros_arm.stand_in_world import until

from play_core.errors import BadInput, MotionRefused, PlayError
from play_nodes.outside.ros_arm import RosArmLink
from play_rigs.hardware.link import Mode

HOME = KINEMATICS.home_rad
WAY = np.array([1, 0.2, -0.5, 0.3, 0, 0.2, 1])


def stroke(distance_rad=0.1, rows=40):
    return HOME + distance_rad * np.outer((1 - np.cos(np.linspace(0, np.pi, rows))) / 2, WAY)


def long():
    """18 s of swaying, which no test waits out."""
    return HOME + 0.1 * np.outer(1 - np.cos(np.linspace(0, 12 * np.pi, 1801)), WAY)


@pytest.fixture
def connect(world, node):
    with ExitStack() as stack:

        def connect(watchdog_s=1e3, **changes):
            settings = world.rig.arm.model_copy(update={"lead_s": 0.15} | changes)
            link = RosArmLink(node, settings, ROBOT, KINEMATICS, world.rig.safety, watchdog_s)
            return stack.enter_context(closing(link))

        yield connect


@pytest.fixture
def link(connect):
    return connect()


def ended(link):
    return until(lambda: (reading := link.read()).mode is not Mode.MOVING and reading, "the arm to stop")


def under_way(link):
    link.start(long(), 25)
    until(lambda: link.read().row > 15 and link._motion.is_timed)


def error_of(link):
    def read():
        try:
            link.read()
        except PlayError as error:
            return str(error)

    return until(read, "an error")


def assert_stopped_early(world):
    """The controller has no goal, though the path had many seconds to go."""
    until(lambda: not world.is_moving())
    assert (world.counts()["cancelled"], world.violations()) == (1, 0)


def assert_braked_along(path_rad, reading, world):
    counts = world.counts()
    assert reading.mode is Mode.RESTING
    assert reading.row < len(path_rad) - 100
    assert np.abs(path_rad - reading.positions_rad).max(axis=1).min() < 0.003
    # A machine that is too busy to deliver the braking goal in time makes the link cancel instead.
    assert (counts["goals"] + counts["late"], counts["violations"]) == (2, 0)
    assert counts["cancelled"] <= counts["late"]


def test_a_path_is_one_goal_and_is_followed_to_its_end(world, link):
    first = link.read()
    assert (first.mode, first.ending, world.counts()["goals"]) == (Mode.RESTING, "", 0)
    assert first.positions_rad == pytest.approx(HOME, abs=0.002)
    path_rad, readings = stroke(), []
    link.start(path_rad, 25)
    until(lambda: readings.append(link.read()) or readings[-1].mode is Mode.RESTING)
    last = readings[-1]
    assert (last.row, last.ending) == (len(path_rad) - 1, "")
    assert np.array_equal(last.target_rad, path_rad[-1])
    assert last.positions_rad == pytest.approx(path_rad[-1], abs=0.002)
    assert last.stamp_s - first.stamp_s > 0.39
    assert (np.diff([reading.row for reading in readings]) >= 0).all()
    assert (world.counts()["goals"], world.violations()) == (1, 0)


def test_it_brakes_along_the_path_and_can_go_on_from_there(world, link):
    under_way(link)
    with pytest.raises(MotionRefused, match="moving already"):
        link.start(link.read().positions_rad[None], 25)
    link.brake()
    reading = ended(link)
    assert "told to stop" in reading.ending
    assert_braked_along(long(), reading, world)
    link.start(stroke(0.02, 20) - HOME + reading.target_rad, 25)
    assert (ended(link).ending, world.violations()) == ("", 0)


def test_it_brakes_by_itself_on_excess_force(world, link):
    under_way(link)
    world.press(40)
    reading = ended(link)
    assert "contact force reached 4" in reading.ending
    assert_braked_along(long(), reading, world)
    with pytest.raises(MotionRefused, match="contact force"):
        link.start(reading.target_rad[None], 25)


def test_it_brakes_by_itself_when_nothing_keeps_it_going(world, connect):
    link = connect(watchdog_s=0.3)
    link.start(long(), 25)
    reading = ended(link)
    assert "keep going" in reading.ending
    assert reading.row < 1500
    assert world.violations() == 0


def test_closing_stops_the_arm(world, link):
    under_way(link)
    link.close()
    assert not world.is_moving()
    assert world.counts()["goals"] + world.counts()["late"] == 2
    with pytest.raises(PlayError, match="closed"):
        link.read()


def test_a_path_is_switched_only_ahead_of_the_arm(world, link):
    assert not link.switch(long())
    under_way(link)
    assert not link.switch(long() + np.minimum(np.arange(1801), 1)[:, None] * 1e-4)
    # At each multiple of 300 rows, the sway is at rest at home.
    path_rad = np.vstack([long()[:1500], stroke(-0.1)])
    until(lambda: link.switch(path_rad), "a switch that is in time")
    assert link.read().mode is Mode.MOVING
    link.brake()
    assert ended(link).mode is Mode.RESTING
    assert world.counts()["goals"] + world.counts()["late"] >= 3
    assert world.violations() == 0


def test_a_controller_that_rejects_the_braking_goal_is_cancelled(world, link):
    under_way(link)
    world.controller("deaf")
    link.brake()
    reading = ended(link)
    assert (reading.mode, world.counts()["blocked"]) == (Mode.RESTING, 1)
    assert np.array_equal(reading.target_rad, reading.positions_rad)
    assert_stopped_early(world)


def test_a_goal_that_breaks_a_limit_is_rejected_and_counted(world, link):
    with pytest.raises(MotionRefused, match="rejected the path"):
        link.start(stroke(0.1, 10), 25)
    assert (link.read().mode, world.counts()["acceleration"], world.violations()) == (Mode.RESTING, 1, 1)
    assert world.positions_rad() == pytest.approx(HOME, abs=0.002)


def test_a_path_that_is_not_finite_or_starts_away_from_the_arm_is_never_sent(world, link):
    with pytest.raises(MotionRefused, match="not finite"):
        link.start(np.vstack([HOME, HOME * np.nan]), 25)
    world.push([0.1, 0, 0, 0, 0, 0, 0])
    until(lambda: link.read().positions_rad[0] > 0.099)
    with pytest.raises(MotionRefused, match=r"starts 0\.\d+ rad from where fr3_joint1 is"):
        link.start(stroke(), 25)
    assert sum(world.counts().values()) == 0


def test_an_abort_is_a_reflex_until_it_is_recovered(world, link):
    world.reflex(after_s=0.2)
    link.start(long(), 25)
    reading = ended(link)
    assert reading.mode is Mode.REFLEX
    assert "aborted by reflex" in reading.ending
    with pytest.raises(MotionRefused, match="not been recovered"):
        link.start(reading.positions_rad[None], 25)
    link.recover()
    assert link.read().mode is Mode.RESTING
    link.start(stroke(0.02, 20) - HOME + link.read().positions_rad, 25)
    assert (ended(link).ending, world.violations()) == ("", 0)


def test_a_cancel_by_someone_else_is_no_reflex(world, link):
    under_way(link)
    link._motion.goal._handle.cancel_goal_async()
    reading = ended(link)
    assert (reading.mode, reading.is_overruled) == (Mode.RESTING, True)


def test_a_recovery_service_that_is_missing_is_named_and_the_reflex_stays(world, connect):
    link = connect(recovery_service="/absent")
    world.reflex()
    link.start(long(), 25)
    ended(link)
    with pytest.raises(PlayError, match="/absent is not there"):
        link.recover()
    assert link.read().mode is Mode.REFLEX


def test_a_controller_that_vanishes_mid_goal_is_an_error_from_then_on(world, link):
    under_way(link)
    world.controller("gone")
    assert "vanished during a motion" in error_of(link)
    world.controller("active")
    for act in (lambda: link.start(world.positions_rad()[None], 25), lambda: link.grip(20)):
        with pytest.raises(PlayError, match="vanished"):
            act()
    assert world.counts()["goals"] == 1


@pytest.mark.parametrize(
    ("hook", "arguments", "cause"),
    [
        ("joints", {"health": "silent"}, "joint states on /joint_states are stale"),
        ("joints", {"health": "frozen"}, "joint states are frozen"),
        ("wrench", {"is_live": False}, "contact forces on .*wrench.* are stale"),
    ],
)
def test_a_sense_that_fails_mid_goal_stops_the_arm(world, link, hook, arguments, cause):
    under_way(link)
    world.hook(hook, **arguments)
    error_of(link)
    assert_stopped_early(world)
    with pytest.raises(PlayError, match=cause):
        link.start(world.positions_rad()[None], 25)
    assert world.counts()["goals"] == 1


def test_a_skewed_clock_is_named_and_nothing_moves(world, link):
    world.skew(30)
    assert "s ahead of this machine's clock" in error_of(link)
    with pytest.raises(PlayError, match="synchronise the clocks"):
        link.start(stroke(), 25)
    assert world.counts()["goals"] == 0


def test_the_gripper_is_commanded_in_half_widths_and_a_jam_is_an_error(world, link):
    link.grip(20)
    assert link.read().gripper_width_m < 0.001
    world.hook("gripper", is_jammed=True)
    with pytest.raises(PlayError, match="did not open"):
        link.grip(None)
    world.hook("gripper", is_jammed=False)
    link.grip(None)
    assert link.read().gripper_width_m == pytest.approx(0.08, abs=0.001)


def test_settings_that_do_not_fit_are_named(connect):
    with pytest.raises(BadInput, match=r"arm\.joint_names: has 2 names"):
        connect(joint_names=("a", "b"))
    with pytest.raises(BadInput, match=r"arm\.gripper_travel: must end at .* 0\.08 m"):
        connect(gripper_travel=((0.8, 0), (0, 0.085)))
    with pytest.raises(PlayError, match=r"no joint states on /absent.* arm\.joint_state_topics"):
        connect(joint_state_topics=("/absent",), connect_timeout_s=0.05)
