"""What is the same for every real arm: the enable, the halts, and following a path that will not wait."""

import threading

import numpy as np
import pytest
from hardware.hardware_world import real_arm
from motion.motion_world import HOME, KINEMATICS, script

from play_core.errors import Halted, MotionRefused, MotionStopped, PlayError
from play_core.geometry.poses import position_of
from play_core.motion.drive import JointBlock
from play_rigs.hardware.latch import Latch
from play_rigs.hardware.link import Mode

FAR_M = (0.45, -0.3, 0.4)


@pytest.fixture
def name(request):
    return request.node.nodeid


@pytest.fixture
def real(name):
    with real_arm(name, replace_lead_s=0.5) as real:
        real.latch.enable()
        yield real


def once_under_way(link, act):
    def on_row(row):
        if row > 30:
            link.on_row = lambda row: None
            act()

    link.on_row = on_row


def onward(real, *steps):
    return script(*steps, start=real.drive.state().base_from_tcp)


def test_nothing_moves_before_an_enable(name):
    with real_arm(name) as real:
        for move in (lambda: real.arm.execute(script(FAR_M)), lambda: real.drive.grip(20)):
            with pytest.raises(Halted, match="has not been enabled"):
                move()
        assert real.link.paths == real.link.grips == []


def test_each_stroke_reaches_the_arm_whole_and_an_arm_ahead_of_the_gate_is_no_tracking_error(real):
    state = real.arm.execute(script(FAR_M, "grasp", (0.4, 0.1, 0.45)))
    assert position_of(state.base_from_tcp) == pytest.approx((0.4, 0.1, 0.45), abs=0.001)
    there, back = real.link.paths
    assert there[0] == pytest.approx(KINEMATICS.home_rad, abs=1e-9)
    assert there[-1] == pytest.approx(back[0], abs=1e-9)
    assert (real.link.grips, real.link.force_limits_n) == ([30], [40, 40])


def test_a_stop_from_another_process_brakes_and_outlasts_a_restart(real, name):
    once_under_way(real.link, lambda: Latch(name).halt("a person said so"))
    with pytest.raises(Halted, match="a person said so"):
        real.arm.execute(script(FAR_M))
    assert real.link.row < len(real.link.paths[0]) / 2
    with real_arm(name, real.link) as again:
        with pytest.raises(Halted, match="a person said so"):
            again.arm.park()
        assert len(real.link.paths) == 1
        again.latch.enable()
        assert again.arm.park().base_from_tcp == pytest.approx(HOME, abs=0.001)


def test_a_stop_brakes_an_arm_whose_gate_has_gone_quiet(real, name):
    path_rad = KINEMATICS.home_rad + np.linspace(0, 0.1, 200)[:, None]
    real.drive.follow(JointBlock(0.01, path_rad[1:3], np.zeros((2, 7)), path_rad))
    braked = threading.Event()
    real.link.brake = braked.set
    Latch(name).halt("a person said so")
    assert braked.wait(60)


def test_a_cancel_brakes_without_latching_and_parking_starts_from_where_the_arm_stopped(real):
    with pytest.raises(MotionStopped, match="cancelled"):
        real.arm.execute(script(FAR_M), cancelled=lambda: real.link.row > 30)
    stopped_rad = real.link.target_rad
    assert real.link.ending
    assert real.arm.park().base_from_tcp == pytest.approx(HOME, abs=0.001)
    assert real.link.paths[1][0] == pytest.approx(stopped_rad, abs=1e-9)


def test_after_the_arm_has_braked_for_force_it_may_back_away_but_not_press_harder(real):
    def press():
        real.link.force_n = 55.0
        real.link.end(Mode.RESTING, "the contact force reached 55 N")

    once_under_way(real.link, press)
    with pytest.raises(MotionStopped, match="55 N"):
        real.arm.execute(script(FAR_M))
    with pytest.raises(MotionRefused, match="park the arm first"):
        real.arm.execute(onward(real, FAR_M))
    real.arm.park()
    assert real.link.force_limits_n[:2] == [40, 65]


def test_two_reflexes_are_recovered_from_and_the_third_latches_even_after_a_restart(real, name):
    def collide(real):
        once_under_way(real.link, lambda: real.link.end(Mode.REFLEX, "cartesian_reflex"))
        real.arm.execute(onward(real, FAR_M))

    for _ in range(2):
        with pytest.raises(MotionStopped, match=r"reflex.*recovered: cartesian_reflex"):
            collide(real)
        real.arm.park()
    real.drive.close()
    with real_arm(name, real.link) as again:
        with pytest.raises(Halted, match="3 reflexes within 10 minutes"):
            collide(again)
        assert real.link.recoveries == 2
        again.latch.enable()
        assert again.arm.park().base_from_tcp == pytest.approx(HOME, abs=0.001)


@pytest.mark.parametrize(
    ("field", "value"), [("mode", Mode.GUIDED), ("offset_rad", np.array([0, 0, 0, 0.06, 0, 0, 0]))]
)
def test_hand_guiding_latches_whether_or_not_the_arm_reports_it(real, field, value):
    real.drive.state()
    before = getattr(real.link, field)
    setattr(real.link, field, value)
    real.drive.state()
    setattr(real.link, field, before)
    with pytest.raises(Halted, match="hand"):
        real.arm.execute(script(FAR_M))
    assert real.link.paths == []


def test_guiding_under_another_command_ends_a_sessions_enable(real, name):
    assert real.latch.take() is None
    real.drive.close()
    with real_arm(name, real.link, user="teach") as teaching:
        real.link.mode = Mode.GUIDED
        teaching.drive.state()
    assert "hand-guided" in real.latch.take()


def test_a_cancel_by_another_program_latches_once(real):
    def cancel():
        real.link.is_overruled = True
        real.link.end(Mode.RESTING, "it was cancelled")

    once_under_way(real.link, cancel)
    with pytest.raises(Halted, match="another program cancelled"):
        real.arm.execute(script(FAR_M))
    real.latch.enable()
    assert real.arm.park().base_from_tcp == pytest.approx(HOME, abs=0.001)


def test_after_ctrl_c_the_arm_is_given_no_path_but_its_own_braking(real):
    def interrupt():
        raise KeyboardInterrupt

    once_under_way(real.link, interrupt)
    with pytest.raises(KeyboardInterrupt):
        real.arm.execute(script(FAR_M))
    assert (len(real.link.paths), real.link.ending) == (1, "it was told to brake")


def test_an_arm_that_is_3_cm_off_the_plan_does_not_start_it(real):
    path_rad = KINEMATICS.home_rad + np.linspace(0, 0.1, 200)[:, None] + [0, 0, 0, 0.062, 0, 0, 0]
    with pytest.raises(MotionStopped, match="hand 30 mm, from where the path starts"):
        real.drive.follow(JointBlock(0.01, path_rad[1:3], np.zeros((2, 7)), path_rad))
    assert real.link.paths == []


def test_an_arm_that_was_nudged_while_halted_is_planned_for_where_it_is(real):
    real.arm.execute(script(FAR_M))
    real.drive.stop("a person said so")
    real.link.target_rad = nudged_rad = real.link.target_rad + 0.02
    real.drive.state()
    real.latch.enable()
    real.arm.park()
    assert real.link.paths[1][0] == pytest.approx(nudged_rad, abs=1e-9)


def test_a_stroke_that_the_arm_refuses_after_a_grasp_is_not_reported_as_no_motion(real):
    def refuse(*_):
        raise MotionRefused("joint 4 is too fast so near its stop")

    once_under_way(real.link, lambda: setattr(real.link, "start", refuse))
    with pytest.raises(MotionStopped, match="refused a stroke: joint 4"):
        real.arm.execute(script(FAR_M, "grasp", HOME))
    assert real.link.grips == [30]


def test_a_block_that_was_never_announced_moves_nothing(real):
    with pytest.raises(PlayError, match="no part of an announced path"):
        real.drive.follow(JointBlock(0.01, KINEMATICS.home_rad[None], np.zeros((1, 7))))
    assert real.link.paths == []


def test_an_arm_lost_in_mid_path_is_an_error_and_gets_no_further_path(real):
    once_under_way(real.link, lambda: setattr(real.link, "is_lost", True))
    with pytest.raises(PlayError, match="has been lost"):
        real.arm.execute(script(FAR_M, "grasp", HOME))
    assert (len(real.link.paths), real.link.grips) == (1, [])


def test_a_running_chunk_can_be_replaced_without_a_stop(real):
    replaced = []

    def on_progress(share):
        if not replaced:
            replaced.append(real.arm.replace(onward(real, (0.45, -0.2, 0.45))))

    state = real.arm.execute(script(FAR_M, speed_m_s=0.02), on_progress=on_progress)
    assert position_of(state.base_from_tcp) == pytest.approx((0.45, -0.2, 0.45), abs=0.001)
    assert len(real.link.paths) == 1


def test_a_pose_is_given_only_for_a_time_that_was_seen(real):
    stamp_s = real.drive.state().stamp_s
    assert real.drive.tcp_at(stamp_s) == pytest.approx(HOME)
    with pytest.raises(PlayError, match="check the clocks"):
        real.drive.tcp_at(stamp_s - 3600)
