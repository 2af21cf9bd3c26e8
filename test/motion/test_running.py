"""Stopping a running chunk, replacing it, and reporting it."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion.motion_references import assert_within_limits, frames, gaps_to_line_m, hand_speeds_m_s, seeded
from motion.motion_world import (
    BOWL_M,
    FRUIT_M,
    HOME,
    FakeDrive,
    above,
    down,
    fruit_into_bowl,
    make_arm,
    observe,
    script,
)

from play_core.errors import Halted, MotionRefused, MotionStopped, PlayError
from play_core.motion.chunk import Chunk
from play_core.sensing import Observation

END_M = np.array([0.55, -0.35, 0.25])
SWEEP = script(END_M, "grasp", speed_m_s=0.45)


def line(start, end_m, speed_m_s):
    duration_s = np.linalg.norm(end_m - start[:3, 3]) / speed_m_s
    return Chunk(np.array([0, duration_s]), np.array([start, down(end_m)]), np.zeros(2, bool))


def once_after(drive, stamp_s, action):
    """An `on_progress` that acts once, when the drive's clock has passed that time."""
    pending = [action]
    return lambda _: pending.pop()() if pending and drive.stamp_s >= stamp_s else None


def assert_braked_on_the_sweep(drive, by_s):
    assert_within_limits(drive.targets_rad, braking=True)
    assert gaps_to_line_m(drive.path_m, SWEEP.base_from_tcp[:, :3, 3]).max() < 0.002
    assert drive.stamp_s <= by_s
    assert drive.grips == []


@seeded(10)
@given(st.floats(0.05, 1.1))
def test_cancelling_brakes_along_the_path(cancel_s):
    arm, drive = make_arm()
    with pytest.raises(MotionStopped, match="cancelled"):
        arm.execute(SWEEP, lambda: drive.stamp_s >= cancel_s)
    assert_braked_on_the_sweep(drive, cancel_s + 0.5)
    assert not drive.blocks[-1].velocities_rad_s[-1].any()
    arm.execute(script(HOME, start=drive.state().base_from_tcp))
    assert_within_limits(drive.targets_rad, braking=True)


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_an_error_in_a_callback_brakes_before_it_goes_on(error):
    def fail():
        raise error

    arm, drive = make_arm()
    with pytest.raises(error):
        arm.execute(SWEEP, on_progress=once_after(drive, 0.6, fail))
    assert_braked_on_the_sweep(drive, 1.0)


def test_an_interrupt_within_a_block_brakes_from_where_the_arm_got_to():
    class Interrupted(FakeDrive):
        def follow(self, block):
            state = super().follow(block)
            if len(self.blocks) == 6:
                del self.targets_rad[-6:]
                raise KeyboardInterrupt
            return state

    arm, drive = make_arm(drive=Interrupted())
    with pytest.raises(KeyboardInterrupt):
        arm.execute(SWEEP)
    assert_braked_on_the_sweep(drive, 1.0)


def test_an_arm_halted_just_before_a_release_still_puts_its_load_back():
    class Halting(FakeDrive):
        is_enabled = False

        def grip(self, force_n):
            if force_n is None and not self.is_enabled:
                raise Halted("a person said so")
            return super().grip(force_n)

    arm, drive = make_arm(drive=Halting())
    with pytest.raises(Halted):
        arm.execute(fruit_into_bowl())
    drive.is_enabled = True
    arm.park()
    force_n, where_m, _ = drive.grips[-1]
    assert force_n is None
    assert where_m == pytest.approx(FRUIT_M, abs=0.005)


def test_a_view_from_away_keeps_the_obstacles_that_it_cannot_see():
    arm, drive = make_arm()
    arm.execute(script(above(FRUIT_M)))
    dive = script(np.add(BOWL_M, (0.095, 0, 0.0)), start=drive.state().base_from_tcp)
    view = observe().views["right"]
    only_the_top_rows = np.where(np.arange(480)[:, None] < 60, view.depth_m, np.nan)
    arm.set_scene(Observation({"right": replace(view, depth_m=only_the_top_rows)}))
    with pytest.raises(MotionRefused, match="observed scene"):
        arm.check(dive)


def test_a_failed_drive_is_sent_nothing_more():
    class Failing(FakeDrive):
        def follow(self, block):
            super().follow(block)
            raise PlayError("the link is down")

    arm, drive = make_arm(drive=Failing())
    with pytest.raises(PlayError, match="link is down"):
        arm.execute(SWEEP)
    assert len(drive.blocks) == 1


@pytest.mark.parametrize("force_n", [41.0, np.nan])
def test_contact_stops_the_arm(force_n):
    arm, drive = make_arm()
    drive.force_n = lambda _: force_n if drive.stamp_s > 0.55 else 0.0
    with pytest.raises(MotionStopped, match="contact force"):
        arm.execute(SWEEP)
    assert_braked_on_the_sweep(drive, 1.0)


def test_an_arm_that_falls_behind_is_stopped():
    arm, drive = make_arm()
    with pytest.raises(MotionStopped, match=r"panda_joint2 is 0\.200 rad from its target"):
        arm.execute(SWEEP, on_progress=once_after(drive, 0.45, lambda: drive.offset_rad.put(1, 0.2)))
    assert_braked_on_the_sweep(drive, 1.0)


@seeded(10)
@given(st.floats(0.2, 1.0), st.tuples(st.floats(0.35, 0.55), st.floats(-0.3, 0.2), st.floats(0.28, 0.5)))
def test_a_chunk_takes_over_from_the_moving_arm_within_limits(switch_s, end_m):
    arm, drive = make_arm()
    turn = once_after(drive, switch_s, lambda: arm.replace(script(end_m, start=drive.state().base_from_tcp)))
    assert arm.execute(SWEEP, on_progress=turn).base_from_tcp == pytest.approx(down(end_m), abs=1e-3)
    assert_within_limits(drive.targets_rad, braking=True)
    assert drive.grips == []


def test_a_stream_of_late_chunks_keeps_the_hand_moving():
    arm, drive = make_arm()
    step_m = (END_M - HOME[:3, 3]) / np.linalg.norm(END_M - HOME[:3, 3]) / 5

    def ahead(start):
        times_s = np.arange(16) / 15
        return Chunk(
            times_s, np.array([down(start[:3, 3] + at_s * step_m) for at_s in times_s]), np.zeros(16, bool)
        )

    def renew(_):
        if len(drive.blocks) in (4, 8, 12):
            arm.replace(ahead(frames(drive.targets_rad[-15])["tcp"][0]))

    arm.execute(ahead(HOME), on_progress=renew)
    assert np.linalg.norm(drive.path_m[-1] - HOME[:3, 3]) > 0.3
    assert hand_speeds_m_s(drive.targets_rad)[20:170].min() > 0.15
    assert_within_limits(drive.targets_rad, braking=True)


def test_a_refused_replacement_leaves_the_chunk_running():
    arm, drive = make_arm()

    def dive():
        with pytest.raises(MotionRefused, match=r"table|scene"):
            arm.replace(script((0.45, -0.3, -0.1), start=drive.state().base_from_tcp))
        with pytest.raises(MotionRefused, match="busy"):
            arm.park()

    assert arm.execute(SWEEP, on_progress=once_after(drive, 0.5, dive)).base_from_tcp[:3, 3] == pytest.approx(
        END_M, abs=1e-4
    )
    assert len(drive.grips) == 1
    with pytest.raises(MotionRefused, match="none to replace"):
        arm.replace(SWEEP)


def test_another_thread_can_replace_a_chunk_ahead_of_the_arm():
    arm, drive = make_arm(replace_lead_s=0.2)
    planned = line(HOME, END_M, 0.2)

    def from_another_thread():
        turn_off = down(HOME[:3, 3] + (END_M - HOME[:3, 3]) * 0.67 / planned.times_s[-1])
        thread = threading.Thread(target=arm.replace, args=[script(above(FRUIT_M), start=turn_off)])
        thread.start()
        thread.join(60)

    state = arm.execute(planned, on_progress=once_after(drive, 0.49, from_another_thread))
    assert state.base_from_tcp[:3, 3] == pytest.approx(above(FRUIT_M), abs=1e-4)
    assert gaps_to_line_m(drive.path_m[:71], planned.base_from_tcp[:, :3, 3]).max() < 0.001
    assert_within_limits(drive.targets_rad, braking=True)


@pytest.mark.parametrize("cancel_s", [np.inf, 3.0])
def test_listeners_hear_exactly_what_the_drive_was_sent_and_when(cancel_s):
    commands, shares = [], []
    arm, drive = make_arm(on_command=commands.append)
    try:
        arm.execute(fruit_into_bowl(), lambda: drive.stamp_s > cancel_s, shares.append)
    except MotionStopped:
        assert 0 < shares[-1] < 1
    else:
        assert shares[-1] == 1
        assert [command.grasping for command in commands if not command.period_s] == [True, False]
    assert shares == sorted(shares)
    moves = [command for command in commands if command.period_s]
    assert np.array_equal(np.vstack([move.positions_rad for move in moves]), drive.targets_rad[1:])
    assert np.vstack([move.base_from_tcp for move in moves]) == pytest.approx(
        frames(drive.targets_rad[1:])["tcp"], abs=1e-6
    )
    ends_s = np.cumsum([command.period_s * len(command.positions_rad) or 0.5 for command in commands])
    assert [command.stamp_s for command in commands] == pytest.approx([0, *ends_s[:-1]])
