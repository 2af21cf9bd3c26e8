"""Given programs, on the simulated arm."""

from contextlib import contextmanager

import numpy as np
import pytest
from builders import settings_with

from play_cli.bench.skills_trial import Setting, agent_in
from play_core.errors import BadInput
from play_core.geometry.poses import make_pose
from play_core.motion.settings import Box
from play_core.play.attempt import Result
from play_learn.skills.goals import Goal
from play_learn.skills.library import Draft, Library
from play_learn.skills.search import _PUSH
from play_rigs.rig_file import load_rig
from play_rigs.trials.errands import Chore

CHORE = Chore(instruction="", steps=1, ends=[("block", "beside mug")])
GOAL = Goal("red_thing", "beside", "grey_container")


@contextmanager
def running(tasks, code, keep_out=(), **skills):
    """The attempt, and the rig afterwards."""
    file = load_rig("mujoco")
    safety = file.safety.model_copy(update={"keep_out": (*file.safety.keep_out, *keep_out)})
    setting = Setting(tasks, file.model_copy(update={"safety": safety}), settings_with(skills=skills), tasks)
    with agent_in(setting, CHORE.scene, "mujoco", 0) as (agent, rig):
        rig.arrange({"block": make_pose((0.45, 0.08, 0.02)), "mug": make_pose((0.5, -0.2, 0.045))})
        assert CHORE.faults(rig)
        agent.author.write = lambda *_: Draft(code, "a test")
        yield agent.attempt(GOAL, Library(), []).attempt, rig


def test_a_push_slides_a_thing_up_to_another(scripted_folder):
    with running(scripted_folder, _PUSH) as (attempt, rig):
        assert (attempt.result, CHORE.faults(rig)) == (Result.SUCCESS, []), attempt.reason


@pytest.mark.parametrize(
    ("body", "changes", "words"),
    [
        (
            "grasp(a)",
            {"keep_out": [Box(name="no", lower_m=(0.4, 0, 0), upper_m=(0.5, 0.2, 0.2))]},
            "keep-out box",
        ),
        ("grasp(a)", {"leave_alone": ["the red thing"]}, "is not on offer"),
        ("push(a, 0.45, 5)", {}, "outside the area"),
        ("grasp(a)\n    place('table')", {"most_motions": 1}, "limit of 1 motions"),
    ],
)
def test_a_program_that_oversteps_fails_and_leaves_things_as_they_were(scripted_folder, body, changes, words):
    with running(scripted_folder, f"def f(a, b):\n    {body}", **changes) as (attempt, rig):
        assert attempt.result == Result.FAILURE
        assert words in attempt.reason
        assert np.linalg.norm(rig.truth()["block"].base_from_body[:3, 3] - (0.45, 0.08, 0.02)) < 0.01


def test_nothing_moves_until_all_that_is_to_be_left_alone_has_been_found(scripted_folder):
    with (
        pytest.raises(BadInput, match="leave_alone: nothing in view is 'the pineapple'"),
        running(scripted_folder, "def f(a, b):\n    grasp(a)", leave_alone=["the pineapple"]),
    ):
        pass
