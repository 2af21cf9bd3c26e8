"""The play loop on a made-up robot, whose parts can be told to go wrong."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from builders import HOUSEHOLD, arm_state, attempt, facts, observation, settings_with, task

from play_core.errors import (
    Interrupted,
    MotionCancelled,
    MotionRefused,
    MotionStopped,
    NeedsPerson,
    NoFeasibleDemo,
    PlayError,
)
from play_core.motion.chunk import Chunk
from play_core.play.attempt import Result, Verdict
from play_core.play.clock import TimedDrive
from play_core.play.loop import Player
from play_core.play.planner import FactPlanner, Plan
from play_core.play.robot import Robot
from play_core.policy import Option, Proposal

DEMOS = "abcde"
TASKS = {"shelve": task("shelve", "cup table", "cup shelf", DEMOS)}
TWO_TASKS = TASKS | {"stir": task("stir", "", "spoon cup", DEMOS)}


class Fake:
    """Every part at once. A chunk's times hold the letter of its demo."""

    def __init__(self, unmatched="", refused="", chunks=1):
        self.unmatched, self.refused, self.chunks = unmatched, refused, chunks
        self.calls, self.rows, self.notes, self.offered = [], [], [], []
        self.stamp_s, self.is_home, self.stopping = 0.0, True, False
        self.setbacks, self.change = [], ""
        self.covered, self.told, self.verdicts, self.tidying = [], [], {}, Proposal()
        self.in_motion = self.in_parking = self.in_judging = lambda: None

    def observe(self):
        self.calls.append("observe" if self.is_home else "observe away")
        return observation(self.stamp_s)

    def state(self):
        return arm_state(self.stamp_s, [0.0 if self.is_home else 1.0] * 7)

    def set_scene(self, scene):
        self.scene = scene

    def check(self, chunk):
        self.calls.append(f"check {len(chunk.times_s)}")
        if chr(chunk.times_s[0]) in self.refused:
            raise MotionRefused("too near the shelf")

    def execute(self, chunk, cancelled, on_progress, is_steered=False):
        assert self.scene.stamp_s == self.stamp_s or not (self.is_home or self.change)
        if (demo := chr(chunk.times_s[0])) in self.refused:
            raise MotionRefused("too near the shelf")
        self.calls.append(f"move {demo}")
        self.stamp_s, self.is_home = self.stamp_s + 10, False
        on_progress(0.5)
        self.in_motion()

    def park(self, cancelled):
        if not self.is_home:
            self.in_parking()
            self.calls.append("park")
            self.is_home = True

    def propose(self, task, demos, scene, start, covered):
        self.covered.append(covered)
        self.offered.append("".join(demos))
        self.left = self.chunks
        self.options = [self.next_of(demo) for demo in demos if demo not in self.unmatched]
        rejections = {demo: "not in view" for demo in demos if demo in self.unmatched}
        return Proposal(self.options, rejections)

    def proceed(self, taken, scene, state):
        if self.setbacks:
            return Proposal(setback=self.setbacks.pop())
        self.left -= 1
        self.options = [self.next_of(self.options[taken].demo)]
        return Proposal(self.options, change=self.change)

    def next_of(self, demo):
        chunk = Chunk(np.full(9, ord(demo)), np.zeros((9, 4, 4)), np.zeros(9, bool))
        return Option(
            demo, chunk, np.eye(4)[None], 1.0, 3 if self.left > 1 else None, np.array([[self.stamp_s, 0, 0]])
        )

    def plan(self, target, scene, without=()):
        return Plan((target,))

    def judge(self, task, before, after):
        self.in_judging()
        return Verdict(self.verdicts.get(task, Result.SUCCESS), f"{before.stamp_s:g} to {after.stamp_s:g}")

    def begin(self, attempt_id, number, task):
        self.calls.append("begin")

    def finish(self, attempt):
        self.calls.append("finish")
        self.rows.append(attempt)

    def note(self, kind, detail):
        self.notes.append(kind)

    def attempts(self):
        return list(self.rows)

    def change_verdict(self, attempt):
        self.rows[attempt.number - 1] = attempt

    def tidy(self, scene, start, stuck):
        return self.tidying

    def snapshot(self, *_):
        pass

    option = verdict = note_motion = snapshot

    def play(self, attempts=1, history=(), tasks=TASKS, **changes):
        self.rows += history
        robot = Robot(*[self] * 8, clock_lead_s=lambda: self.stamp_s)
        settings = settings_with(**{"play": {"spread": False}} | changes)
        player = Player(
            robot, tasks, settings, self, 0, lambda: self.stopping, lambda text: None, self.told.append
        )
        return [player.attempt() for _ in range(attempts - len(history))]


def raising(error):
    def fail():
        raise error

    return fail


def test_attempts_run_in_order_and_share_the_view_between_them():
    first, second = (fake := Fake()).play(2)
    assert fake.calls == [
        "observe",
        *(call for demo in "ab" for call in ("begin", f"move {demo}", "park", "observe", "finish")),
    ]
    assert [first.reason, second.reason] == ["0 to 10", "10 to 20"]
    assert first.id != second.id
    assert second.robot_seconds == pytest.approx(10 + second.wall_seconds)


def test_a_resumed_session_counts_and_learns_from_its_rows():
    history = [attempt(demo=demo, number=number) for number, demo in enumerate("abc", 1)]
    assert [(one.number, one.demo) for one in Fake().play(4, history=history)] == [(4, "d")]


def test_further_demos_are_tried_when_the_best_fail():
    (done,) = (fake := Fake(unmatched="ab", refused="cd")).play()
    assert (fake.offered, done.demo) == (["abc", "ab", "de"], "e")


def test_with_no_feasible_demo_nothing_moves_and_each_has_its_reason():
    with pytest.raises(NoFeasibleDemo) as caught:
        (fake := Fake(unmatched="abc", refused="de")).play()
    assert [line.strip() for line in str(caught.value).splitlines()[1:]] == [
        *(f"shelve/{demo}: not in view" for demo in "abc"),
        *(f"shelve/{demo}: the gate refused it: too near the shelf" for demo in "de"),
    ]
    assert (fake.stamp_s, fake.rows) == (0, [])


def test_a_policy_is_asked_again_until_it_is_done():
    (fake := Fake(chunks=2)).play()
    assert fake.calls[2:7] == ["check 9", "move a", "observe away", "move a", "park"]


def test_once_something_has_moved_the_gate_gets_the_new_view():
    fake = Fake(chunks=3)
    fake.change = "the cup has moved"
    fake.play()
    assert fake.calls[3:7] == ["move a", "observe away", "check 9", "move a"]


@pytest.mark.parametrize(("misses", "moves"), [(1, "abb"), (9, "abc")])
def test_after_a_missed_grasp_it_begins_again_from_home_with_another_demo(misses, moves):
    fake = Fake(chunks=2)
    fake.setbacks = ["the cup was missed"] * misses
    (done,) = fake.play()
    assert "".join(call[-1] for call in fake.calls if call.startswith("move")) == moves
    assert fake.calls[4:8] == ["observe away", "observe away", "park", "observe"]
    assert (done.demo, done.reason.count("was missed")) == (moves[-1], min(misses, 3))
    assert done.mishaps[0] == "from a: the cup was missed"


def test_there_is_no_retry_once_the_planner_no_longer_sees_what_the_task_needs():
    fake = Fake(chunks=2)
    fake.setbacks = ["the cup has gone"]
    fake.plan = lambda target, scene, without=(): Plan(() if scene.stamp_s else (target,))
    fake.play()
    assert [call for call in fake.calls if call.startswith("move")] == ["move a"]


def test_a_motion_that_stops_early_twice_is_parked_and_judged():
    fake = Fake()
    fake.in_motion = raising(MotionStopped("41 N"))
    (done,) = fake.play()
    assert done.reason.count("ended early: 41 N") == 2
    assert fake.calls[-4:] == ["observe away", "park", "observe", "finish"]


@pytest.mark.parametrize(("stop", "mishaps"), [(MotionCancelled("asked"), 0), (MotionStopped("41 N"), 1)])
def test_a_stop_on_force_counts_even_while_a_steering_policy_brakes(stop, mishaps):
    fake, stops = Fake(), [stop]
    fake.next_of = lambda demo: replace(Fake.next_of(fake, demo), is_steered=True)
    fake.steer = lambda taken, state: Proposal(change="the cup has moved" * len(stops))
    fake.proceed = lambda taken, scene, state: Proposal(fake.options)
    fake.in_motion = lambda: stops and raising(stops.pop())()
    assert len(fake.play()[0].mishaps) == mishaps


def test_a_stop_aborts_the_attempt_and_moves_no_further():
    fake = Fake()

    def press_ctrl_c():
        fake.stopping = True
        raise MotionStopped("cancelled")

    fake.in_motion = press_ctrl_c
    with pytest.raises(Interrupted):
        fake.play(5)
    assert fake.calls[-2:] == ["move a", "finish"]
    assert [(row.result, row.end_stamp_s) for row in fake.rows] == [(Result.ABORTED, 10)]


def test_a_judge_that_fails_gives_neither_success_nor_failure():
    fake = Fake()
    fake.in_judging = raising(PlayError("the judge did not answer"))
    with pytest.raises(PlayError, match="did not answer"):
        fake.play()
    assert [row.result for row in fake.rows] == [Result.ABORTED]


def test_an_arm_that_starts_away_from_home_is_parked_before_the_view_that_counts():
    fake = Fake()
    fake.is_home = False
    fake.play()
    assert fake.calls[:4] == ["observe away", "park", "observe", "begin"]


def test_an_arm_that_cannot_park_keeps_its_attempt_and_asks_for_a_person():
    fake = Fake()
    fake.in_parking = raising(MotionRefused("it is wedged"))
    with pytest.raises(NeedsPerson, match="cannot park: it is wedged"):
        fake.play(2)
    assert len(fake.rows) == 1


def test_an_unknown_is_judged_again_from_the_next_view():
    fake = Fake()
    results = iter([Result.UNKNOWN, Result.FAILURE, Result.SUCCESS])
    fake.in_judging = lambda: fake.verdicts.update(shelve=next(results))
    first, _ = fake.play(2)
    assert [first.result, *(row.result for row in fake.rows)] == [
        Result.UNKNOWN,
        Result.FAILURE,
        Result.SUCCESS,
    ]
    assert fake.calls.count("observe") == 4


def test_with_a_vlm_the_row_awaits_it_and_keeps_the_built_in_verdict():
    (done,) = Fake().play(vlm={"judge": True})
    assert (done.result, done.is_awaited, done.built_in) == (
        Result.UNKNOWN,
        True,
        Verdict(Result.SUCCESS, "0 to 10"),
    )


def test_a_failing_task_is_tried_ever_more_rarely_while_another_goes_on():
    fake = Fake()
    fake.verdicts["shelve"] = Result.FAILURE
    done = fake.play(40, tasks=TWO_TASKS, play={"task_temperature": 1e-3, "longest_rest": 8})
    gaps = np.diff([one.number for one in done if one.task == "shelve"]).tolist()
    assert gaps[1:] == [3, 5, 9, 9, 9]


def test_when_the_only_task_keeps_failing_a_person_is_asked_and_then_it_is_tried_afresh():
    fake = Fake()
    fake.verdicts["shelve"] = Result.FAILURE
    with pytest.raises(NoFeasibleDemo, match="shelve: has failed 3 times in a row: 20 to 30"):
        fake.play(9, play={"give_up_after": 3})
    assert fake.play(play={"give_up_after": 3})[0].number == 4


def test_what_no_demo_fits_is_tidied_and_play_goes_on():
    fake = Fake(unmatched=DEMOS, refused="x")
    fake.left = 1
    fake.tidying = Proposal([fake.next_of("x"), fake.next_of("y")], {"cup": "set the cup upright"})
    fake.in_motion = lambda: setattr(fake, "unmatched", "")
    fake.play()
    assert [call for call in fake.calls if call.startswith("move")] == ["move y", "move a"]
    assert (fake.notes, fake.told) == (["refusal", "recovery"], [])


def test_tidying_that_does_not_help_ends_with_the_arm_parked_and_the_chore_named():
    fake = Fake(unmatched=DEMOS)
    fake.left = 1
    fake.tidying = Proposal([fake.next_of("y")], {"cup": "set the cup upright"})
    with pytest.raises(NoFeasibleDemo, match=r"^no task can be tried; set the cup upright\n"):
        fake.play()
    assert (fake.notes.count("recovery"), fake.is_home) == (3, True)


def test_a_chore_that_holds_up_only_some_tasks_is_told_once():
    fake = Fake()
    fake.plan = lambda target, scene, without: Plan(("stir",) if target == "stir" else ())
    fake.tidy = lambda scene, start, stuck: Proposal(rejections={"cup": f"find the cup {scene.stamp_s}"})
    fake.play(12, tasks=TWO_TASKS, play={"task_temperature": 1e-3})
    assert [text[:36] for text in fake.told] == ["some tasks are held up; find the cup"]
    assert fake.notes.count("no_plan") < 6


def test_a_task_that_keeps_failing_is_told_of_once_while_another_goes_on():
    fake = Fake()
    fake.verdicts["shelve"] = Result.FAILURE
    fake.play(30, tasks=TWO_TASKS, play={"give_up_after": 3})
    assert [text[:51] for text in fake.told] == ["some tasks are held up; shelve: has failed 3 times "]


def test_a_task_that_cannot_be_judged_does_not_crowd_out_the_other():
    fake = Fake()
    fake.verdicts["shelve"] = Result.UNKNOWN
    done = fake.play(20, tasks=TWO_TASKS, play={"task_temperature": 1e-3})
    assert sum(one.task == "stir" for one in done) == 10


def test_play_goes_round_a_step_that_is_refused_though_every_best_plan_begins_with_it():
    fake = Fake()
    seen = SimpleNamespace(read_facts=lambda scene: dict.fromkeys(facts("fruit bowl, bowl table"), True))
    fake.plan, propose = FactPlanner(HOUSEHOLD, seen).plan, fake.propose
    fake.propose = lambda task, *rest: Proposal() if task == "fruit_out" else propose(task, *rest)
    assert fake.play(tasks=HOUSEHOLD)[0].task == "bowl_up"


def test_a_task_that_was_given_up_is_tried_again_once_something_has_been_put_right():
    fake = Fake()
    fake.verdicts["shelve"], fake.left = Result.FAILURE, 1
    remedy = Proposal([fake.next_of("y")])
    fake.tidy = lambda *_: remedy if len(fake.rows) == 3 and "move y" not in fake.calls else Proposal()
    fake.in_motion = lambda: "move y" in fake.calls and fake.verdicts.clear()
    assert fake.play(4, play={"give_up_after": 3})[-1].result == Result.SUCCESS


def test_a_recovery_that_did_not_help_gives_way_to_another():
    fake = Fake(unmatched=DEMOS)
    fake.left = 1
    fake.tidying = Proposal([fake.next_of("y"), fake.next_of("z")])
    with pytest.raises(NoFeasibleDemo):
        fake.play()
    assert [call for call in fake.calls if call.startswith("move")] == ["move y", "move z", "move y"]


def test_the_policy_hears_what_is_covered_and_may_fall_back_on_the_demos_spots():
    fake = Fake()
    fake.play(3, play={"spread": True})
    assert fake.covered[-1].tolist() == [[0, 0, 0], [10, 0, 0]]
    fake = Fake(refused=DEMOS)
    with pytest.raises(NoFeasibleDemo):
        fake.play(play={"spread": True, "looks": 1})
    assert [one is None for one in fake.covered] == [False, False, True, True]


def test_the_clocks_lead_is_rig_time_less_wall_time(monkeypatch):
    monkeypatch.setattr(
        "play_core.play.clock.time", SimpleNamespace(monotonic=iter([0, 0.5, 7, 7.25]).__next__)
    )
    rig = SimpleNamespace(
        state=lambda: arm_state(100), follow=lambda _: arm_state(102), grip=lambda _: arm_state(103)
    )
    drive = TimedDrive(rig)
    drive.state(), drive.follow(None), drive.grip(None)
    assert drive.lead_s == 3 - 0.75
