import itertools

import pytest
from builders import HOUSEHOLD, facts, task

from play_core.play.attempt import Result
from play_core.play.judge import FactJudge
from play_core.play.planner import FactPlanner

ALL_FACTS = {fact for one in HOUSEHOLD.values() for fact in (*one.needs, *one.gives)}


class Reader:
    """Perception whose scenes are their facts in words. A thing that they leave out is not in view."""

    def read_facts(self, scene):
        seen = facts(scene)
        return {fact: fact in seen if fact.thing in dict(seen) else None for fact in ALL_FACTS}


def plan(target, scene, tasks=HOUSEHOLD):
    return FactPlanner(tasks, Reader()).plan(target, scene)


@pytest.mark.parametrize(
    ("bowl", "fruit", "target"),
    list(itertools.product(("table", "shelf"), ("table", "shelf", "bowl"), HOUSEHOLD)),
)
def test_every_target_has_a_sound_plan_from_every_scene(bowl, fruit, target):
    places, steps = {"bowl": bowl, "fruit": fruit}, plan(target, f"bowl {bowl}, fruit {fruit}").steps
    assert steps[-1] == target
    for step in steps:
        assert all(places[thing] == place for thing, place in HOUSEHOLD[step].needs)
        places.update(HOUSEHOLD[step].gives)


def test_the_plan_is_the_shortest():
    assert plan("fruit_up", "bowl shelf, fruit table").steps == ("fruit_up",)
    assert plan("fruit_up", "bowl table, fruit shelf").steps == ("fruit_down", "fruit_up")
    assert len(plan("fruit_out", "bowl shelf, fruit shelf").steps) == 4


def test_a_container_is_emptied_before_it_is_carried_if_it_can_be():
    assert plan("bowl_up", "bowl table, fruit bowl").steps == ("fruit_out", "bowl_up")
    assert plan("bowl_down", "bowl shelf, fruit bowl").steps == ("bowl_down",)


def test_an_unseen_thing_stops_only_its_own_tasks():
    assert plan("bowl_up", "bowl table").steps == ("bowl_up",)
    stuck = plan("fruit_in", "bowl table")
    assert stuck.steps == ()
    assert "[fruit, table], and the cameras cannot tell" in stuck.reason


def test_a_task_that_nothing_resets_says_so():
    assert (
        "no sequence of tasks brings"
        in plan("bowl_up", "bowl shelf", {"bowl_up": HOUSEHOLD["bowl_up"]}).reason
    )
    assert "done already" in plan("tidy", "bowl shelf", {"tidy": task("tidy", "", "bowl shelf")}).reason


@pytest.mark.parametrize(
    ("before", "after", "result", "reason"),
    [
        ("fruit table", "fruit shelf", Result.SUCCESS, "[fruit, shelf] holds now"),
        ("fruit table", "fruit bowl", Result.FAILURE, "[fruit, shelf] does not hold; [fruit, bowl] does"),
        ("fruit shelf", "fruit shelf", Result.FAILURE, "held already"),
        ("fruit table", "bowl shelf", Result.UNKNOWN, "cannot tell"),
    ],
)
def test_the_judge_goes_by_the_facts_before_and_after(before, after, result, reason):
    verdict = FactJudge(HOUSEHOLD, Reader()).judge("fruit_up", before, after)
    assert verdict.result == result
    assert reason in verdict.reason
