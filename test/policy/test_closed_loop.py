"""The whole policy, from one scripted demo, on trials of the benchmark that the referee scores."""

from dataclasses import replace

import pytest

from play_cli.bench.policy_trial import Job, run_trial
from play_core.settings import load_settings
from play_core.warping.course import Course

SETTINGS = load_settings()
SEED = 1


def trial(task, condition="1_demo", number=1):
    return run_trial(SEED, SETTINGS, Job(task, condition, number, (0,)))


@pytest.mark.parametrize("task", ["knob", "wipe"])
def test_a_door_is_opened_and_a_mark_is_wiped(task):
    record = trial(task)
    assert record["success"], record


def test_a_pushed_pod_is_found_again_and_inserted_with_2_mm_to_spare():
    record = trial("pod_2mm", "disturbed")
    assert (record["pushed"], record["success"]) == (True, True), record


def test_a_missed_grasp_of_a_stand_in_is_noticed_and_tried_again(monkeypatch):
    looks, after_look = [], Course.after_look

    def blind_at_first(course, scene, state):
        looks.append(course.ahead)
        return after_look(course, replace(scene, views={}) if len(looks) == 1 else scene, state)

    monkeypatch.setattr(Course, "after_look", blind_at_first)
    record = trial("strawberry_into_bowl", "disturbed")
    assert record["mishaps"][0] == "the object of grasp 1 was missed or dropped"
    assert record["success"], record
