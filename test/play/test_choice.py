from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from builders import attempt, task

from play_core.play.attempt import Result
from play_core.play.choice import draw_targets, proven, rank_demos


def tries(demo, results, task="shelve"):
    kinds = {"+": Result.SUCCESS, "-": Result.FAILURE, "?": Result.UNKNOWN, "x": Result.ABORTED}
    return [attempt(task, demo, kinds[sign]) for sign in results]


def rescued(demo, mishap):
    return [replace(attempt("shelve", demo), mishaps=(mishap,))]


def test_targets_follow_the_softmax_of_negated_successes():
    history, rng = (
        tries("a", "+" * 10 + "-" * 30, "often") + tries("a", "+" * 20, "most"),
        np.random.default_rng(0),
    )
    firsts = Counter(draw_targets(["never", "often", "most"], history, 10, rng)[0] for _ in range(3000))
    weights = np.exp([0, -1, -2])
    assert [firsts[task] / 3000 for task in ("never", "often", "most")] == pytest.approx(
        weights / weights.sum(), abs=0.03
    )


def test_every_task_is_drawn_even_after_a_long_session():
    history = tries("a", "+" * 20_000, "a") + tries("a", "+" * 10_000, "b")
    assert draw_targets(["a", "b"], history, 10, np.random.default_rng(0)) == ["b", "a"]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        pytest.param(tries("a", "+++"), "b a", id="untried first"),
        pytest.param(tries("a", "+-") + tries("b", "++"), "b a", id="higher mean"),
        # 0.9 + 0.5·√(2 ln 22 / 20) = 1.18, against 0.5 + 0.5·√(2 ln 22 / 2) = 1.38.
        pytest.param(tries("a", "--" + "+" * 18) + tries("b", "+-"), "b a", id="bonus of the little tried"),
        pytest.param(tries("a", "+" * 99 + "-" * 32) + tries("b", "-" * 99 + "+" * 20), "b a", id="window"),
        pytest.param(rescued("a", "dropped") + tries("b", "+"), "b a", id="a mishap is a failure"),
        pytest.param(rescued("b", "from a: dropped"), "b a", id="of the demo that had it"),
        pytest.param(tries("a", "+-") + tries("b", "++??xx?"), "b a", id="unjudged do not count"),
        pytest.param(
            tries("a", "+") + tries("b", "---", "other") + tries("gone", "+"), "b a", id="other tasks"
        ),
    ],
)
def test_demos_rank_by_upper_confidence_bound(history, expected):
    assert rank_demos("shelve", ["a", "b"], history, 0.5, 32) == expected.split()


def test_a_promoted_demo_that_keeps_going_wrong_is_dropped():
    shelve = replace(task("shelve", "cup table", "cup shelf"), promoted=dict.fromkeys("pqrs"))
    history = tries("p", "-") + tries("q", "--" + "+" * 8) + tries("r", "+-") + rescued("a", "from r: missed")
    assert proven(shelve, history) == ["p", "q", "s"]
