"""Each referee passes the real thing, and fails what only comes near it."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from trials.trial_world import follow, laid_out, on_table, route

from play_core.geometry.poses import make_pose, transform, turn_about
from play_core.motion.chunk import Chunk
from play_rigs.assets.kinds.brewing import BORE_DEPTH_M, seat_m
from play_rigs.assets.kinds.cabinet import KNOB_THICKNESS_M, hinge_m, knob_m
from play_rigs.assets.kinds.hanging import hook_m
from play_rigs.mujoco.ink import DASHES
from play_rigs.pushing import Push
from play_rigs.trials import things
from play_rigs.trials.route import hand, raised
from play_rigs.trials.starts import Start

NO_LOAD = np.empty((0, 3))


def reason(referee):
    verdict = referee.verdict()
    assert verdict.success == (verdict.reason == "done")
    return verdict.reason


def pod_at(task, offset_m, rotation=None):
    machine = on_table(task, "machine", 0.5, 0.0, 0.7)
    foot_m = transform(machine, seat_m(things.brewer(0.002))) + offset_m
    pod = make_pose(foot_m + np.array([0, 0, things.POD.size_m[2] / 2]), rotation)
    return laid_out(task, {"machine": machine, "pod": pod})


@pytest.mark.parametrize(("task", "margin_m"), [("pod", 0.008), ("pod_2mm", 0.002)])
def test_the_margin_is_the_true_tolerance(task, margin_m):
    for angle_rad in (0.3, 4.0):
        aside = np.array([np.cos(angle_rad), np.sin(angle_rad), 0])
        above_m = np.array([0, 0, BORE_DEPTH_M + 0.0005])
        assert reason(pod_at(task, above_m + (margin_m - 0.0004) * aside)[1]) == "done"
        rig, _ = pod_at(task, above_m + (margin_m + 0.0006) * aside)
        # It meets the rim, and whether it then topples in or sticks, it has not gone straight down.
        pod = rig.truth()["pod"].base_from_body
        is_seated = pod[2, 3] < things.brewer(margin_m).size_m[2] + 0.002
        assert not is_seated or pod[2, 2] < np.cos(0.01)


def test_a_pod_must_be_seated_the_right_way_up():
    assert "from the holder's centre" in reason(pod_at("pod", (-0.045, -0.038, 0.001))[1])
    assert "not upright" in reason(pod_at("pod", (0, 0, 0.001), Rotation.from_euler("x", np.pi))[1])
    assert reason(pod_at("pod_2mm", (0.003, 0, BORE_DEPTH_M))[1]) != "done"


def test_a_roll_must_hang_from_the_hook():
    stand = on_table("tape", "stand", 0.5, 0.0, -0.5)

    def roll_at(offset_m):
        at = make_pose(hook_m(things.STAND)[0] + offset_m, Rotation.from_euler("z", np.pi / 2))
        return reason(laid_out("tape", {"stand": stand, "tape": stand @ at})[1])

    assert roll_at((0.013, 0, -0.012)) == "done"
    assert "not through" in roll_at((0.045, 0, -0.012))
    assert "not through" in roll_at((-0.01, 0, 0.053))


def test_a_fruit_must_be_inside_the_cup():
    cup = on_table("pineapple_into_cup", "cup", 0.5, 0.0)

    def fruit_at(pose):
        return reason(laid_out("pineapple_into_cup", {"cup": cup, "pineapple": pose})[1])

    assert fruit_at(make_pose((0.5, 0, 0.066), Rotation.from_euler("y", -np.pi / 2))) == "done"
    assert "rests on the table" in fruit_at(on_table("pineapple_into_cup", "pineapple", 0.5, 0.08))


def test_pouring_needs_the_ball_in_the_bowl_and_the_cup_back():
    cup, bowl = on_table("pour", "cup", 0.4, -0.2), on_table("pour", "bowl", 0.5, 0.05)
    rig, referee = laid_out("pour", {"bowl": bowl, "cup": cup, "ball": make_pose((0.4, -0.2, 0.018))})
    assert "rests on the cup" in reason(referee)
    rig.arrange({"ball": make_pose((0.5, 0.05, 0.018))})
    assert reason(referee) == "done"
    rig.arrange({"cup": on_table("pour", "cup", 0.46, -0.2)})
    assert "60 mm from its place" in reason(referee)
    rig.arrange({"cup": make_pose((0.4, -0.2, 0.031), Rotation.from_euler("x", np.pi / 2))})
    assert reason(referee) != "done"


def test_a_door_must_be_opened_far_enough_and_its_cabinet_left_alone():
    cabinet = on_table("knob", "cabinet", 0.35, 0.0, -0.4)
    rig, referee = laid_out("knob", {"cabinet": cabinet})
    assert "only 0° open" in reason(referee)
    at_m, pivot_m = transform(cabinet, np.array([knob_m(things.CABINET), hinge_m(things.CABINET)]))

    def swung(share):
        turn_rad = share * np.radians(48)
        return hand(transform(turn_about(pivot_m, turn_rad), at_m), turn_rad - 0.4)

    whole = route(rig).take(swung(0)).sweep(swung, 0.1).leave().chunk(NO_LOAD)
    held = slice(np.flatnonzero(whole.grasping)[-1] + 1)
    follow(rig, Chunk(whole.times_s[held], whole.base_from_tcp[held], whole.grasping[held]))
    assert rig.state().gripper_width_m == pytest.approx(KNOB_THICKNESS_M, abs=0.0007)
    assert "robot is touching" in reason(referee)
    rig.grip(None)
    assert reason(referee) == "done"
    rig.arrange({})
    rig._data.joint("scene/cabinet").qpos[0] += 0.015
    assert "displaced by 15 mm" in reason(referee)
    rig._data.joint("scene/cabinet/hinge").qpos = np.radians(43)
    assert "only 43° open" in reason(referee)


LINE_M = np.linspace((-0.08, 0, 0.006), (0.08, 0, 0.006), DASHES + 1)
BOARD = on_table("wipe", "whiteboard", 0.45, 0.0)


def blue_pixels(rig):
    view = rig.observe().views["left"]
    rgb = view.rgb[np.linalg.norm(view.points_m() - BOARD[:3, 3], axis=-1) < 0.1].astype(int)
    return int((rgb[:, 2] > rgb[:, :2].max(axis=1) + 45).sum())


def test_a_pad_that_is_not_pressed_wipes_nothing():
    start = Start({"whiteboard": BOARD, "pad": make_pose((0.42, 0, 0.032))}, LINE_M)
    rig, referee = laid_out("wipe", start, Push(["pad"], np.array([0.05, 0, 0]), np.inf, np.zeros((1, 3))))
    rig.wait(0.5)
    assert rig.truth()["pad"].base_from_body[0, 3] == pytest.approx(0.47, abs=0.002)
    assert "only 0%" in reason(referee)


def test_wiping_takes_nine_tenths_of_the_ink_and_the_pad_put_back():
    pad = on_table("wipe", "pad", 0.4, -0.17)
    rig, referee = laid_out("wipe", Start({"whiteboard": BOARD, "pad": pad}, LINE_M))
    inked, forces_n = blue_pixels(rig), []
    rig.on_state = lambda state: forces_n.append(state.contact_force_n)
    # The pad is 9 cm long and the line 16, so this leaves the last 2 cm.
    first, last = hand((0.405, 0, 0.038), 0), hand((0.465, 0, 0.038), 0)
    way = route(rig).take(hand((0.4, -0.17, 0.03), 0)).carry(raised(first, 0.02)).edge(first).edge(last)
    follow(rig, way.leave().chunk(NO_LOAD))
    assert 7 < max(forces_n) < 14
    rig.arrange({"pad": pad})
    assert rig.ink.wiped_share == pytest.approx(14 / 16, abs=0.02)
    assert "of the scribble was wiped" in reason(referee)
    assert blue_pixels(rig) == pytest.approx(inked / 8, rel=0.5)

    rig.ink.rub_out(np.arange(DASHES) < 0.92 * DASHES)
    assert reason(referee) == "done"
    rig.arrange({"pad": on_table("wipe", "pad", 0.46, -0.17)})
    assert "60 mm from its place" in reason(referee)
    rig.arrange({"pad": make_pose((0.42, 0, 0.032))})
    assert "rests on the whiteboard" in reason(referee)


def test_with_nothing_to_grasp_any_motion_is_wrong():
    rig, referee = laid_out("tape", {"duck": on_table("tape", "duck", 0.5, 0.0)})
    rig.wait(0.5)
    assert referee.verdict().success
    home_rad = rig.state().positions_rad
    rig.put_arm(home_rad + np.eye(7)[0] * 0.03)
    rig.wait(0.05)
    rig.put_arm(home_rad)
    assert "the hand moved 9 mm" in referee.verdict().reason
