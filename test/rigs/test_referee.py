from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from motion.motion_world import above, script
from rigs.rig_world import GRASP, SCENE, SHELF_M, gated, mujoco_rig, turned

from play_core.facts import Fact
from play_core.geometry.poses import make_pose
from play_rigs.referee import Referee


def places(world, thing):
    referee = Referee(SCENE, world)
    return [place for place in ("table", "shelf", "bowl") if referee.holds(Fact(thing, place))]


@pytest.mark.parametrize(
    ("poses", "of_bowl", "of_pineapple"),
    [
        pytest.param({}, ["table"], ["table"], id="apart"),
        pytest.param(
            {"pineapple": make_pose([0.4, 0.4, SHELF_M + 0.0275])}, ["table"], ["shelf"], id="on the shelf"
        ),
        pytest.param({"pineapple": make_pose([0.56, 0.05, 0.033])}, ["table"], ["bowl"], id="in the bowl"),
        pytest.param(
            {"pineapple": make_pose([0.55, -0.075, 0.0275])}, ["table"], ["table"], id="beside the bowl"
        ),
        pytest.param({"pineapple": make_pose([0.5, 0.4, 0.044])}, ["table"], [], id="inside the shelf"),
        pytest.param({"pineapple": make_pose([1.3, 0, -0.722])}, ["table"], [], id="on the floor"),
        pytest.param(
            {
                "bowl": make_pose([0.4, 0.42, SHELF_M + 0.025]),
                "pineapple": make_pose([0.41, 0.42, SHELF_M + 0.033]),
            },
            ["shelf"],
            ["bowl"],
            id="in the bowl on the shelf",
        ),
        pytest.param(
            {"bowl": turned([0.55, 0.05, 0.025], "x", np.pi), "pineapple": make_pose([0.56, 0.05, 0.078])},
            [],
            [],
            id="on an upturned bowl",
        ),
    ],
)
def test_things_are_where_they_rest(poses, of_bowl, of_pineapple):
    rig = mujoco_rig(**poses)
    rig.wait(0.5)
    assert max(body.speed_m_s for body in rig.truth().values()) < 0.01
    assert (places(rig, "bowl"), places(rig, "pineapple")) == (of_bowl, of_pineapple)


def test_a_falling_thing_is_nowhere():
    assert places(mujoco_rig(pineapple=make_pose([0.56, 0.05, 0.5])), "pineapple") == []


def test_a_thing_that_is_still_held_has_not_been_placed():
    rig = mujoco_rig()
    gated(rig).execute(script(above(GRASP[:3, 3]), GRASP, "grasp"))
    assert places(rig, "pineapple") == []
    rig.grip(None)
    assert places(rig, "pineapple") == ["table"]


@pytest.mark.parametrize(
    "change", [{"speed_m_s": 0.05}, {"turn_rate_rad_s": 1.0}, {"support_n": {"table": 0.3, "bowl": 0.3}}]
)
def test_a_thing_that_slides_rolls_or_leans_has_not_been_placed(change):
    bodies = dict(mujoco_rig().truth())
    bodies["pineapple"] = replace(bodies["pineapple"], **change)
    assert places(SimpleNamespace(truth=lambda: bodies), "pineapple") == []


@pytest.mark.parametrize("fact", [("spoon", "table"), ("bowl", "sink"), ("shelf", "table")])
def test_names_that_the_scene_lacks_are_unknown(fact):
    assert Referee(SCENE, mujoco_rig()).holds(Fact(*fact)) is None
