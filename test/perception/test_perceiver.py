"""Perception on rendered scenes, against the poses that the scenes were laid out with."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from builders import HOME, OPEN_M, UP, facts, pick_and_place, through
from scipy.spatial.transform import Rotation

from play_core.demos.demo import read_demo, write_demo
from play_core.demos.task import Task, read_tasks
from play_core.errors import BadInput
from play_core.geometry.poses import angle_between, invert, make_pose, position_of, transform
from play_core.perception.perceiver import Perceiver
from play_core.sensing import Observation, View
from play_core.settings import load_settings
from play_rigs.assets.layout import random_layout, resting_height_m
from play_rigs.mujoco.bodies import put_body
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene

SCENE = load_scene()
SETTINGS = load_settings().perception.model_copy(update={"grounding_demos": 1})
ON_THE_FLOOR = make_pose([-1.0, 1.2, -0.65])


@pytest.fixture(scope="module")
def rig():
    with MujocoRig(SCENE, load_robot("panda"), seed=11) as rig:
        yield rig


@pytest.fixture(scope="module")
def household(scripted_folder):
    return Perceiver(read_tasks(scripted_folder), SETTINGS)


def look(rig, places=(), seed=0, **poses):
    rig.arrange(random_layout(SCENE, np.random.default_rng(seed), dict(places)) | poses)
    return rig.observe()


def on_table(name, x_m, y_m, yaw_rad=0.0):
    return make_pose(
        [x_m, y_m, resting_height_m(SCENE, name, "table", {})], Rotation.from_euler("z", yaw_rad)
    )


@pytest.mark.parametrize(
    ("bowl", "pineapple"), list(itertools.product(("table", "shelf"), ("table", "shelf", "bowl")))
)
def test_facts_are_read_from_the_scene(rig, household, bowl, pineapple):
    true = facts(f"bowl {bowl}, pineapple {pineapple}")
    truths = household.read_facts(look(rig, true, seed=len(bowl + pineapple)))
    assert truths == {fact: fact in true for fact in truths}
    assert len(truths) == 5


def test_facts_about_a_thing_out_of_view_are_unknown(rig, household):
    truths = household.read_facts(look(rig, pineapple=ON_THE_FLOOR))
    assert {truth for fact, truth in truths.items() if fact.thing == "pineapple"} == {None}
    assert truths[facts("bowl table")[0]] is True


def test_an_upturned_bowl_is_not_in_its_place(rig, household):
    upturned = on_table("bowl", 0.5, 0.05) @ make_pose([0, 0, 0], Rotation.from_euler("x", np.pi))
    truths = household.read_facts(look(rig, bowl=upturned, pineapple=on_table("pineapple", 0.5, -0.25)))
    assert not truths[facts("bowl table")[0]]


def test_a_name_that_no_demo_shows_is_reported(scripted_folder):
    task = read_tasks(scripted_folder)["bowl_onto_shelf"]
    (warning,) = Perceiver({task.name: replace(task, needs=facts("bowl table, lid table"))}, SETTINGS).study()
    assert warning.startswith("no demo shows what lid is")


@pytest.mark.parametrize(("recipe", "setting"), [("regions", "backbone"), ("paper", "paper_backbone")])
def test_a_model_that_cannot_be_loaded_is_reported_though_no_demo_needs_studying(recipe, setting, tmp_path):
    with pytest.raises(BadInput, match="cannot load the model"):
        Perceiver({}, SETTINGS.model_copy(update={"recipe": recipe, setting: str(tmp_path)})).study()


def test_without_depth_nothing_is_claimed(rig, household):
    views = {name: View(view.camera, view.rgb) for name, view in look(rig).views.items()}
    assert set(household.read_facts(Observation(views)).values()) == {None}


class Showing:
    """One made-up demo that takes a thing from a known pose to the bowl, or to a spot on the table."""

    def __init__(self, rig, folder, name, release_m):
        self._rig, self._name = rig, name
        self.pose = on_table(name, 0.45, -0.22)
        first = self.look(self.pose)
        rise_m = np.array([0, 0, SCENE.things[name].size_m[2] / 2 - 0.025])
        path = pick_and_place(position_of(self.pose) + rise_m, release_m + rise_m)
        write_demo(folder / "demo", first, path, first)
        demos = {"demo": read_demo(folder / "demo")}
        self._perceiver = Perceiver({"task": Task("task", "", (), (), demos)}, SETTINGS)

    def look(self, pose, bowl_m=(0.5, 0.1)):
        return look(
            self._rig, {"pineapple": "shelf"}, **{"bowl": on_table("bowl", *bowl_m), self._name: pose}
        )

    def locate(self, scene):
        return self._perceiver.locate("task", ["demo"], scene)[0]


@pytest.mark.parametrize(("name", "tolerance_deg"), [("pineapple", 6), ("carton", 3), ("mug", 10)])
def test_anchors_follow_the_thing_and_its_container(rig, tmp_path, name, tolerance_deg):
    showing = Showing(rig, tmp_path, name, (0.5, 0.1, SCENE.things[name].size_m[2] / 2 + 0.01))
    moved = on_table(name, 0.6, -0.12, 0.6)
    grasp, release = showing.locate(showing.look(moved, bowl_m=(0.4, 0.08))).anchors
    found = grasp.scene_from_demo @ showing.pose
    best = found[angle_between(found, moved).argmin()]
    assert np.linalg.norm(position_of(best - moved)) < 0.005
    assert np.degrees(angle_between(best, moved)) < tolerance_deg
    assert np.abs(transform(invert(moved), grasp.load_m)).max() < 0.09
    np.testing.assert_allclose(
        transform(release.scene_from_demo[0], np.array([0.5, 0.1, 0])), [0.4, 0.08, 0], atol=0.005
    )


@pytest.fixture(scope="module")
def carton(rig, tmp_path_factory):
    return Showing(rig, tmp_path_factory.mktemp("demo"), "carton", (0.5, 0.1, 0.08))


def assert_found(showing, anchor, pose):
    found = anchor.scene_from_demo @ showing.pose
    best = found[angle_between(found, pose).argmin()]
    assert np.linalg.norm(position_of(best - pose)) < 0.005
    assert np.degrees(angle_between(best, pose)) < 4


@pytest.mark.parametrize(("axis", "degrees"), [("x", 15), ("y", -35)])
def test_a_leaning_thing_is_found_with_its_lean(rig, carton, axis, degrees):
    leaning = on_table("carton", 0.6, -0.15, 1.0) @ make_pose(
        [0, 0, 0.01], Rotation.from_euler(axis, degrees, True)
    )
    carton.look(carton.pose)
    # Nothing in the scene could prop it up, so the picture is taken before it falls.
    put_body(rig._data, "carton", leaning)
    rig._servo.refresh()
    assert_found(carton, carton.locate(rig.observe()).anchors[0], leaning)


def test_a_thing_on_its_side_is_refused(carton):
    lying = make_pose([0.6, -0.15, 0.031], Rotation.from_euler("y", 90, True))
    assert carton.locate(carton.look(lying)).anchors == ()


def test_cameras_that_disagree_are_refused(carton):
    views = dict(carton.look(carton.pose).views)
    camera = views["right"].camera
    knocked = replace(camera, base_from_camera=make_pose([0.05, 0, 0]) @ camera.base_from_camera)
    match = carton.locate(
        Observation({"left": views["left"], "right": replace(views["right"], camera=knocked)})
    )
    assert match.anchors == ()
    assert "check their calibration" in match.rejection


IN_THE_BOWL = np.array([0.5, 0.1, 0.05])
STIRRING = through(
    (0, HOME, OPEN_M), (2, IN_THE_BOWL + UP, OPEN_M), (1, IN_THE_BOWL, OPEN_M), (1, IN_THE_BOWL + UP, OPEN_M)
)


@pytest.mark.parametrize(
    ("path", "cameras"),
    [(STIRRING, ("left", "right")), (pick_and_place(np.array([0.45, -0.22, 0.03]), IN_THE_BOWL), ("left",))],
    ids=["a dip", "a release that one camera saw"],
)
def test_work_inside_a_bowl_follows_the_bowl(rig, tmp_path, path, cameras):
    def see(*bowl_m):
        poses = {"bowl": on_table("bowl", *bowl_m), "pineapple": on_table("pineapple", 0.45, -0.22)}
        views = look(rig, **poses).views
        return Observation({name: views[name] for name in cameras})

    write_demo(tmp_path / "demo", first := see(0.5, 0.1), path, first)
    tasks = {"task": Task("task", "", (), (), {"demo": read_demo(tmp_path / "demo")})}
    (match,) = Perceiver(tasks, SETTINGS).locate("task", ["demo"], see(0.42, 0.06))
    moved_m = transform(match.anchors[-1].scene_from_demo[0], IN_THE_BOWL)
    np.testing.assert_allclose(moved_m, [0.42, 0.06, 0.05], atol=0.008)


def test_one_of_two_twins_that_touch_is_found(carton):
    things = SCENE.things | {"twin": SCENE.things["carton"].model_copy(update={"start_area": None})}
    pose = on_table("carton", 0.58, -0.2, 0.4)
    twin = pose @ make_pose([0.061, 0.03, 0])
    poses = random_layout(SCENE, np.random.default_rng(0), {"pineapple": "shelf"})
    with MujocoRig(SCENE.model_copy(update={"things": things}), load_robot("panda")) as rig:
        rig.arrange(poses | {"carton": pose, "twin": twin, "bowl": on_table("bowl", 0.45, 0.1)})
        anchor = carton.locate(rig.observe()).anchors[0]
    found_m = position_of(anchor.scene_from_demo[0] @ carton.pose)
    assert_found(carton, anchor, min(pose, twin, key=lambda one: np.linalg.norm(position_of(one) - found_m)))


def test_a_new_thing_stands_in_unless_another_demo_shows_it_standing_by(tmp_path):
    other = {"start_area": None, "size_m": (0.04, 0.04, 0.07), "colour": (0.9, 0.5, 0.1)}
    things = SCENE.things | {"other": SCENE.things["carton"].model_copy(update=other)}
    poses = random_layout(SCENE, np.random.default_rng(0), {"pineapple": "shelf", "bowl": "shelf"})
    carton, there = on_table("carton", 0.45, -0.22), make_pose([0.5, 0.0, 0.036])
    grasp_m = position_of(carton) + np.array([0, 0, 0.03])
    path = pick_and_place(grasp_m, grasp_m + np.array([0.15, 0, 0]))
    with MujocoRig(SCENE.model_copy(update={"things": things}), load_robot("panda")) as rig:
        for name, pose in (("alone", ON_THE_FLOOR), ("beside", there)):
            rig.arrange(poses | {"carton": carton, "other": pose})
            write_demo(tmp_path / name, first := rig.observe(), path, first)
        rig.arrange(poses | {"carton": ON_THE_FLOOR, "other": there})
        scene = rig.observe()

    def anchors(*names):
        task = Task("task", "", (), (), {name: read_demo(tmp_path / name) for name in names})
        return Perceiver({"task": task}, SETTINGS).locate("task", ["alone"], scene)[0].anchors

    assert np.linalg.norm(anchors("alone")[0].load_m.mean(axis=0) - position_of(there)) < 0.03
    assert anchors("alone", "beside") == ()


def test_fitting_stops_at_a_sure_demo_and_the_others_say_so(rig, household):
    names = ["demo_0", "demo_1", "demo_2"]
    matches = household.locate("bowl_onto_shelf", names, look(rig, {"bowl": "table", "pineapple": "shelf"}))
    (chosen,) = (match.demo for match in matches if match.anchors)
    assert {match.rejection for match in matches} == {
        "",
        f"not tried, being less like the scene than {chosen}",
    }


@pytest.fixture(scope="module")
def to_the_table(rig, tmp_path_factory):
    return Showing(rig, tmp_path_factory.mktemp("demo"), "pineapple", (0.62, -0.1, 0.03))


def test_swapping_the_cameras_changes_nothing(to_the_table):
    scene = to_the_table.look(on_table("pineapple", 0.38, -0.2, -1.0))
    swapped = replace(
        scene, views={**scene.views, "left": scene.views["right"], "right": scene.views["left"]}
    )
    plain = to_the_table.locate(scene).anchors[0].scene_from_demo
    # Scenes are remembered by their views' content, whatever the cameras are called.
    to_the_table._perceiver._scenes.clear()
    np.testing.assert_allclose(to_the_table.locate(swapped).anchors[0].scene_from_demo, plain, atol=0.01)


def test_an_absent_thing_is_refused_with_the_reason(to_the_table):
    match = to_the_table.locate(to_the_table.look(ON_THE_FLOOR))
    assert match.anchors == ()
    assert match.rejection.startswith("object of grasp 1: nothing")


def test_a_load_is_set_down_beside_what_has_taken_its_spot(to_the_table):
    free, taken = (
        to_the_table.locate(to_the_table.look(to_the_table.pose, bowl_m)).anchors[1].scene_from_demo[0]
        for bowl_m in ((0.5, 0.1), (0.62, -0.08))
    )
    assert np.linalg.norm(position_of(free)) < 0.003
    assert np.linalg.norm(transform(taken, np.array([0.62, -0.1, 0]))[:2] - (0.62, -0.08)) > 0.095 + 0.055
