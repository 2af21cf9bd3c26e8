"""What takes the place of a demo's object when that is absent, and what must not."""

from dataclasses import replace

import numpy as np
import pytest
from builders import HELD_M, HOME, OPEN_M, UP, pick_and_place, through
from scipy.spatial.transform import Rotation

from play_core.demos.demo import read_demo, write_demo
from play_core.demos.task import Task
from play_core.geometry.poses import make_pose
from play_core.perception.builds import build_of
from play_core.perception.forms import is_rounded
from play_core.perception.perceiver import Perceiver
from play_core.settings import load_settings
from play_rigs.robot import load_robot
from play_rigs.trials import things
from play_rigs.trials.rig import TrialRig
from play_rigs.trials.starts import Draw, Start, draw_viewing
from play_rigs.trials.tasks import TASKS, Spot

SETTINGS = load_settings().perception
THINGS = {
    **things.DISTRACTORS,
    **things.STRANGERS,
    "pineapple": things.PINEAPPLE,
    "apple": things.APPLE,
    "strawberry": things.STRAWBERRY,
    "pod": things.POD,
    "pad": things.PAD,
    "short_can": things.DISTRACTORS["red_can"].model_copy(update={"size_m": (0.066, 0.066, 0.06)}),
    "small_pad": things.PAD.model_copy(update={"size_m": (0.055, 0.03, 0.03)}),
}
SHOWN_M, LATER_M = np.array([0.45, -0.2]), np.array([0.5, 0.0])


@pytest.fixture(scope="module")
def see():
    """Views of the named things, each at its spot on an otherwise bare table."""

    def observe(yaw_rad=0.0, **spots_m):
        turn = Rotation.from_euler("z", yaw_rad)
        poses = {name: make_pose([*at_m, THINGS[name].size_m[2] / 2], turn) for name, at_m in spots_m.items()}
        rig.begin(Start(poses), draw_viewing(task.scene, Draw("stand-ins", 0, round(10 * yaw_rad))))
        return rig.observe()

    task = replace(TASKS["bowl_onto_shelf"], spots={name: Spot(thing) for name, thing in THINGS.items()})
    with TrialRig(task, load_robot("panda")) as rig:
        yield observe


def carrying(grasp_m):
    return pick_and_place(grasp_m, grasp_m + np.array([0.15, 0, 0]))


def wiping(grasp_m):
    near_m, far_m = grasp_m + np.array([[0.12, 0, 0], [0.12, 0.15, 0]])
    return through(
        (0, HOME, OPEN_M), (2, grasp_m + UP, OPEN_M), (1, grasp_m, OPEN_M), (0.4, grasp_m, HELD_M),
        (1, grasp_m + UP, HELD_M), (1, near_m + UP, HELD_M), (1, near_m, HELD_M), (1, far_m, HELD_M),
        (1, near_m, HELD_M), (1, near_m + UP, HELD_M), (1, grasp_m + UP, HELD_M), (1, grasp_m, HELD_M),
        (0.4, grasp_m, OPEN_M), (1, grasp_m + UP, OPEN_M),
    )  # fmt: skip


def show(see, folder, name, motion=carrying, **others):
    first = see(**{name: SHOWN_M}, **others)
    write_demo(folder, first, motion(np.append(SHOWN_M, max(THINGS[name].size_m[2] - 0.025, 0.02))), first)
    return read_demo(folder)


def locate(scene, demo, settings=SETTINGS):
    task = Task("task", "", (), (), {demo.name: demo})
    return Perceiver({"task": task}, settings).locate("task", [demo.name], scene)[0]


def assert_stands_in(match):
    assert match.anchors, match.rejection
    assert match.anchors[0].is_stand_in
    assert np.linalg.norm(match.anchors[0].load_m.mean(axis=0)[:2] - LATER_M) < 0.03


def test_only_fruit_is_rounded(see):
    names = ["pineapple", "apple", "strawberry", "duck", "pod", "red_block", "yellow_bottle", "red_can"]
    spots_m = {name: (0.35 + 0.22 * (row % 2), -0.3 + 0.15 * (row // 2)) for row, name in enumerate(names)}
    scene = Perceiver({}, SETTINGS).scene(see(0.7, **spots_m))
    rounded = []
    for name, spot_m in spots_m.items():
        near = [one for one in scene.layout.things if np.linalg.norm(one.circle[0] - spot_m) < 0.04]
        thing = max(near, key=lambda one: len(one.cloud))
        if is_rounded(build_of(thing, scene.size_m(thing)), scene.layout.readings(thing)[-1]):
            rounded.append(name)
    assert rounded == names[:3]


@pytest.mark.parametrize(
    ("shown", "strangers"),
    [
        ("pineapple", ["duck", "yellow_bottle"]),
        ("pod", ["spool"]),
        ("green_carton", ["red_block", "pad"]),
        ("red_can", ["purple_bottle", "yellow_bottle"]),
    ],
)
def test_a_thing_of_another_kind_is_refused_though_the_one_demo_does_not_show_it(
    see, tmp_path, shown, strangers
):
    demo = show(see, tmp_path / "demo", shown)
    for name in strangers:
        match = locate(see(0.4, **{name: LATER_M}), demo)
        assert match.anchors == (), name
        assert match.rejection.startswith("object of grasp 1: ")


@pytest.mark.parametrize(("shown", "new"), [("purple_bottle", "yellow_bottle"), ("red_can", "short_can")])
def test_another_of_its_kind_stands_in_whatever_its_colour_and_proportions(see, tmp_path, shown, new):
    assert_stands_in(locate(see(0.4, **{new: LATER_M}), show(see, tmp_path / "demo", shown)))


def test_an_apple_stands_in_for_a_pineapple_beside_a_duck_unless_none_may(see, tmp_path):
    demo = show(see, tmp_path / "demo", "pineapple", red_can=(0.6, 0.1), grey_block=(0.35, 0.1))
    assert_stands_in(locate(scene := see(apple=LATER_M, duck=SHOWN_M), demo))
    barred = locate(scene, demo, SETTINGS.model_copy(update={"least_kinship": 1.0}))
    assert barred.anchors == ()
    assert "kinship" not in barred.rejection


def test_a_smaller_pad_will_do_for_carrying_but_not_for_wiping(see, tmp_path):
    scene = see(small_pad=LATER_M)
    assert_stands_in(locate(scene, show(see, tmp_path / "carry", "pad")))
    assert "for a tool" in locate(scene, show(see, tmp_path / "wipe", "pad", wiping)).rejection
