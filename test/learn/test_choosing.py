"""Which policy a session plays with, and how a judged examination goes on and ends."""

from contextlib import ExitStack
from unittest.mock import Mock

import pytest
import torch
from builders import attempt
from learn.learn_world import PLACE, card_of, lesson
from nodes.graph_world import two_tasks

from play_cli.main import build_parser, main
from play_cli.prepare import begin_run, make_job
from play_core.errors import NeedsPerson
from play_core.store.database import Row
from play_core.store.session import POLICY, Session
from play_learn.policy.examples import Examples
from play_learn.policy.training import train
from play_nodes.job import read_job
from play_nodes.upkeep import Upkeep

UP, DOWN = "pineapple_onto_shelf", "pineapple_off_shelf"


@pytest.fixture
def flags(tmp_path, scripted_folder):
    """Beside the session's folder there are two checkpoints, a and b."""
    examples = Examples([lesson(PLACE * (1, -1, 1), task=task) for task in (UP, DOWN)], failures=True)
    for seed, name in enumerate("ab"):
        (tmp_path / name).mkdir()
        train(examples, card_of(examples, steps=1, seed=seed), tmp_path / name, torch.device("cpu"))
    return [str(flag) for flag in two_tasks(tmp_path, scripted_folder)]


def test_the_policy_that_was_last_chosen_acts(tmp_path, flags):
    session = Session(tmp_path / "out")

    def after(*more):
        assert main(["prepare", *flags, *map(str, more)]) == 0
        return read_job(session).casting(session).policy()

    first, second, again = (after("--policy", tmp_path / name) for name in "aba")
    assert first == again != second
    (tmp_path / "a").rename(tmp_path / "moved")
    assert after() == first
    session.policy_file("after_5").touch()
    session.database.add_event(POLICY, "after_5")
    assert after("--policy", tmp_path / "moved", "--retrain", 5) == "policies/after_5"
    assert after("--policy", "none", "--retrain", 0) is None
    assert after("--policy", tmp_path / "moved") == first


def test_an_examination_resumes_as_it_began_and_ends_if_no_trial_can_be_set_up(tmp_path, flags):
    session = Session(tmp_path / "out")
    for more in (["--trials", "2", "--task", DOWN], []):
        options = build_parser().parse_args(["evaluate", str(tmp_path / "a"), *flags, *more])
        options.dry_run = False
        begin_run(job := make_job(options, session), session)
        assert (job.arguments.trials, job.examined) == (2, (DOWN,))
    session.database.add_event("no_plan", f"{DOWN}: the pineapple is not in view")
    with ExitStack() as stack:
        upkeep = Upkeep(job, session, job.tasks(session), lambda: False, Mock(), stack)
        for number in range(1, 7):
            assert upkeep.attempts_left()
            session.database.add_attempt(Row(attempt(UP, "demo_0", number=number), f"bags/{number}", True))
        with pytest.raises(NeedsPerson, match=f"6 attempts have set up no trial of {DOWN}.*not in view"):
            upkeep.attempts_left()
