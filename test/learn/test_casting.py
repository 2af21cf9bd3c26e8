import pytest
from builders import attempt, settings_with

from play_core.play.attempt import Result
from play_core.play.casting import Casting

POLICY, SETTINGS = "policies/after_50", settings_with().play


def played(casting, rates, count=200, otherwise=Result.FAILURE):
    """Who acted, when each succeeds at its own steady rate."""
    history, owed = [], dict.fromkeys(rates, 0.5)
    for number in range(1, count + 1):
        demo = casting.policy_for("shelve", history, SETTINGS) or "a"
        owed[demo] += rates[demo]
        history.append(attempt("shelve", demo, Result.SUCCESS if owed[demo] >= 1 else otherwise, number))
        owed[demo] %= 1
    return history


def test_the_policy_acts_where_it_does_better_and_seldom_elsewhere():
    casting = Casting(lambda: POLICY)
    better, worse = (played(casting, {POLICY: own, "a": demos}) for own, demos in ((1.0, 0.5), (0.5, 1.0)))
    assert sum(one.demo == POLICY for one in better) > 170
    assert 0 < sum(one.demo == POLICY for one in worse) < 30
    assert Casting().policy_for("shelve", [], SETTINGS) is None
    assert Casting(lambda: "policies/after_100").policy_for("shelve", worse, SETTINGS) == "policies/after_100"


@pytest.mark.parametrize("result", [Result.FAILURE, Result.UNKNOWN, Result.ABORTED])
def test_whatever_is_no_success_counts_against_the_policy(result):
    history = played(Casting(lambda: POLICY), {POLICY: 0.0, "a": 1.0}, otherwise=result)
    assert sum(one.demo == POLICY for one in history) < 5


def test_under_examination_the_demos_follow_each_failure_and_a_refusal_is_a_trial():
    casting = Casting(lambda: POLICY, lambda: ["shelve\nthe cup is not in view"], ["shelve"], trials=3)
    history = played(casting, {POLICY: 0.0, "a": 1.0}, count=6)
    assert [one.demo for one in history] == [POLICY, "a", POLICY, "a", "a", "a"]
    assert (casting.unfinished(history[:2]), casting.unfinished(history)) == (["shelve"], [])
    assert casting.policy_for("stir", [], SETTINGS) is None
