from itertools import count

import numpy as np
import pytest
from trials.trial_world import laid_out, on_table

from play_core.errors import BadInput
from play_core.files import validate
from play_core.geometry.poses import angle_between, make_pose
from play_rigs.gazebo.world import check_scene
from play_rigs.pushing import Push
from play_rigs.scene import Thing
from play_rigs.trials import things
from play_rigs.trials.demos import demonstrate
from play_rigs.trials.route import yaw_of
from play_rigs.trials.starts import Draw, Start, draw_start, without_object
from play_rigs.trials.tasks import TASKS, TWELVE, task_of
from play_rigs.trials.world import scripted_way, set_up


def first_start(draw):
    starts = (draw_start(task_of(draw.name, draw.number), draw, attempt) for attempt in count())
    return next(start for start in starts if start)


@pytest.mark.parametrize(
    "name", ["pineapple_out_of_bowl", "bowl_onto_shelf", "bowl_off_shelf", "wipe", "knob", "pod"]
)
def test_twenty_starts_span_the_ranges_among_changing_distractors(name):
    starts = [first_start(Draw(name, 3, number)) for number in range(20)]
    for thing in TASKS[name].spots:
        poses = np.array([start.poses[thing] for start in starts])
        assert (np.sort(np.ptp(poses[:, :2, 3], axis=0)) >= (0.3, 0.4)).all()
        assert min(map(yaw_of, poses)) <= -np.pi / 2
        assert max(map(yaw_of, poses)) >= np.pi / 2
    others = [frozenset(start.poses.keys() - TASKS[name].spots.keys()) for start in starts]
    assert {len(names) for names in others} == {2, 3}
    assert len(set(others)) > 10
    assert frozenset.union(*others) <= things.DISTRACTORS.keys()


def test_the_shelf_goes_where_the_bowl_starts_and_leaves_the_distractors_on_the_table():
    starts = [first_start(Draw("bowl_off_shelf", 3, number)) for number in range(20)]
    for start in (min(starts, key=lambda start: start.shelf_shift_m[1]), starts[0]):
        rig, _ = laid_out("bowl_off_shelf", start)
        rig.wait(0.3)
        for name, pose in start.poses.items():
            body = rig.truth()[name]
            assert body.base_from_body == pytest.approx(pose, abs=0.002)
            assert max(body.support_n, key=body.support_n.get) == ("shelf" if name == "bowl" else "table")


def test_a_start_depends_on_its_seed_and_is_no_demos():
    places = [tuple(first_start(Draw("pod", seed, 0)).poses["pod"][:2, 3]) for seed in (0, 0, 1, None)]
    assert places[0] == places[1]
    assert len(set(places)) == 3


def test_new_objects_are_given_the_pineapples_demos():
    assert len(TWELVE) == 12
    borrowed = {task.name: task.demos_of for task in TASKS.values() if task.demos_of != task.name}
    assert len(borrowed) == 4
    assert set(borrowed.values()) == {"pineapple_into_bowl"}


def test_an_absent_object_gives_way_to_one_that_no_demo_shows():
    for number in range(5):
        draw, task = Draw("absent", 0, number), task_of("absent", number)
        names = without_object(task, first_start(draw), draw).poses.keys()
        assert task.grasped not in names
        assert names & things.STRANGERS.keys()


def test_each_start_has_its_own_light_and_calibration_and_is_the_same_every_time():
    poses = {"bowl": on_table("pour", "bowl", 0.5, 0.0)}
    seen = []
    for number in (0, 1, 0):
        rig, _ = laid_out("pour", poses, number=number)
        seen.append(rig.observe())
        for name, view in seen[-1].views.items():
            true = TASKS["pour"].scene.cameras[name].calibrated(rig.state().base_from_tcp)
            assert np.linalg.norm(view.camera.position_m - true.position_m) == pytest.approx(0.002)
            turn_rad = angle_between(view.camera.base_from_camera, true.base_from_camera)
            assert np.degrees(turn_rad) == pytest.approx(0.1)
    first, second = (one.views["left"] for one in seen[:2])
    assert np.linalg.norm(first.camera.position_m - second.camera.position_m) > 0.0005
    assert np.abs(first.rgb.astype(int) - second.rgb).mean() > 5
    assert seen[0].digest == seen[2].digest


def test_a_push_waits_for_the_hand_comes_once_and_takes_the_contents_along():
    poses = {"cup": on_table("pour", "cup", 0.4, 0.0), "ball": make_pose((0.4, 0, 0.018))}
    push = Push(TASKS["pour"].pushed, np.array([0, 0.05, 0]), 0.25, np.array([[0.4, 0, 0.065]]))
    rig, _ = laid_out("pour", poses, push)

    def slid_m(wait_s):
        rig.wait(wait_s)
        return [rig.truth()[name].base_from_body[1, 3] for name in poses]

    assert slid_m(0.2) == pytest.approx([0, 0], abs=0.001)
    rig.put_arm(np.array([0, -0.3, 0, -2.5, 0, 2.2, 0.785]))
    assert slid_m(0.16) == pytest.approx([0.025, 0.025], abs=0.003)
    assert slid_m(0.6) == pytest.approx([0.05, 0.05], abs=0.001)


def test_the_script_has_no_way_beyond_reach_or_through_a_distractor():
    task, draw = TASKS["knob"], Draw("knob", 0, 0)
    near = {"cabinet": on_table("knob", "cabinet", 0.35, 0.0)}
    assert scripted_way(task, Start(near), draw)
    assert not scripted_way(task, Start({"cabinet": on_table("knob", "cabinet", 0.8, 0.0)}), draw)
    assert not scripted_way(task, Start(near | {"red_block": on_table("knob", "red_block", 0.5, 0.02)}), draw)


def test_the_script_seats_a_pod_with_2_mm_to_spare_going_straight_in():
    trial = set_up("pod_2mm", 0, 0)
    assert not trial.referee.verdict().success
    _, trajectory, _ = demonstrate(trial)
    assert trial.referee.verdict().success
    tips_m = trajectory.base_from_tcp[:, :3, 3]
    for row in np.flatnonzero(trajectory.gripper_width_m < 0.045)[[0, -1]]:
        offsets_m = tips_m[row::-1] - tips_m[row]
        last_m = offsets_m[: np.argmax(offsets_m[:, 2] > 0.08)]
        assert np.linalg.norm(last_m[:, :2], axis=1).max() < 0.003


@pytest.mark.parametrize(
    ("task", "message"), [("knob", "things.cabinet.*hinge"), ("wipe", "things.pad.*soft")]
)
def test_gazebo_refuses_by_name_what_it_cannot_model(task, message):
    check_scene(TASKS["tape"].scene)
    with pytest.raises(BadInput, match=message):
        check_scene(TASKS[task].scene)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bore_m": None}, "needs bore_m"),
        ({"bore_m": 0.1}, "does not fit"),
        ({"kind": "block"}, "no other kind"),
    ],
)
def test_a_brewers_bore_is_checked(change, message):
    with pytest.raises(BadInput, match=message):
        validate(Thing, things.brewer(0.008).model_dump() | change, "scene")
