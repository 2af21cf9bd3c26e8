"""Reading instructions, proposing goals, searching for programs, and planning their motions."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skills.skills_world import START, box, inventory, merged, pot, tried

from play_core.errors import BadInput
from play_learn.skills.author import Failure
from play_learn.skills.curiosity import interest, propose
from play_learn.skills.diagnosis import diagnose
from play_learn.skills.faults import Fault
from play_learn.skills.goals import Goal, open_goals
from play_learn.skills.library import Library
from play_learn.skills.phrases import goals_in
from play_learn.skills.reaching import Reach
from play_learn.skills.search import SearchAuthor

PAN, BRICK = pot("pan", (0.5, -0.2)), box("brick", (0.4, 0.1))
SEEN = inventory(PAN, BRICK, box("die", (0.6, 0.1), (0.03,) * 3))


def ground(phrase):
    return name if (name := phrase.split()[-1]) in (*SEEN.items, *SEEN.surfaces) else ""


@pytest.mark.parametrize(
    ("instruction", "facts"),
    [
        ("put the brick in the pan, then shelve the pan", "[brick, pan] [pan, shelf]"),
        (
            "Please move the brick, the die and the pan onto the shelf.",
            "[brick, shelf] [die, shelf] [pan, shelf]",
        ),
        ("pick up the die and put it next to the brick", "[die, beside brick]"),
        ("take the die out of the pan and then put it on top of the brick", "[die, brick]"),
        ("take the pan off the shelf; put the die into the pan", "[pan, table] [die, pan]"),
        ("Could you please put the die in the pan, the brick on the shelf?", "[die, pan] [brick, shelf]"),
        (
            "put die and brick in pan and the pan on to the shelf too, thanks",
            "[die, pan] [brick, pan] [pan, shelf]",
        ),
        ("1. Push the die to the brick\n2. Next, shelve the pan", "[die, beside brick] [pan, shelf]"),
        ("First shelve the pan, and then remove the die from the shelf", "[pan, shelf] [die, table]"),
    ],
)
def test_an_instruction_is_read_as_goals(instruction, facts):
    assert " ".join(str(goal.fact) for goal in goals_in(instruction, SEEN, ground)) == facts


@pytest.mark.parametrize(
    ("instruction", "words"),
    [
        ("put the banana in the pan", "nothing in view is 'the banana'"),
        ("move the pan", "does not say where"),
        ("empty the pan onto the table", "can only move things"),
        ("dont put the die in the pan", "cannot read"),
        ("remove the die in the pan", "cannot read"),
        ("pick up the die next to the brick and put it in the pan", "cannot read"),
        ("put the die in the pan on the shelf", "as one thing"),
        ("shelve the pan. First put the die in the pan", "cannot read"),
        ("put the shelf in the pan", "cannot be put"),
        ("dance", "cannot read"),
        ("do not put the die in the pan", "cannot read"),
        ("put the die under the pan", "cannot read"),
    ],
)
def test_what_it_cannot_be_sure_of_is_refused(instruction, words):
    with pytest.raises(BadInput, match=words):
        goals_in(instruction, SEEN, ground)


@given(
    st.lists(
        st.sampled_from(
            [
                "put",
                "the",
                "die",
                "pan",
                "it",
                "in",
                "on",
                "then",
                "and",
                ",",
                "take",
                "out",
                "of",
                "up",
                "shelf",
            ]
        ),
        max_size=12,
    )
)
def test_any_words_give_goals_or_a_reason(words):
    try:
        goals = goals_in(" ".join(words), SEEN, ground)
    except BadInput:
        return
    assert all(goal.is_in_view(SEEN) and goal.thing != goal.place for goal in goals)


def test_curiosity_prefers_the_new_and_the_half_learnt():
    easy, hard, middling, new = (
        Goal(*one.split()) for one in ("brick on shelf", "pan on brick", "die on pan", "pan on shelf")
    )
    causes = {easy: [None] * 6, hard: ["astray"] * 6, middling: [None, "astray"] * 3}
    practice = [tried(goal, SEEN, cause) for goal, own in causes.items() for cause in own]
    scores = [interest(goal, SEEN, practice) for goal in (new, middling, easy, hard)]
    assert scores[0] > scores[1] > 3 * max(scores[2:])
    rng = np.random.default_rng(0)
    assert Counter(propose([easy, hard, middling, new], SEEN, practice, rng) for _ in range(50))[new] > 40


def test_what_is_to_be_left_alone_is_in_no_goal():
    goals = list(open_goals(SEEN, ["pan"]))
    assert goals
    assert not any("pan" in goal for goal in goals)


def test_the_search_changes_what_a_failure_blames_and_reuses_a_hold_that_worked():
    author, library, goal = SearchAuthor({}), Library(), Goal("pan", "on", "shelf")
    first = author.write(goal, None, SEEN, library, [])
    assert "grasp(thing)" in first.code
    failures = [Failure(tried(goal, SEEN, "nothing_there", choices=first.choices))]
    second = author.write(goal, None, SEEN, library, failures)
    assert "across=" in second.code
    library.note(library.resolve(second, goal, "on_surface"), tried(goal, SEEN), has_held=True)
    assert "across=" in author.write(Goal("pan", "beside", "die"), None, SEEN, library, []).code
    assert "across=" not in author.write(Goal("die", "on", "shelf"), None, SEEN, library, []).code
    failures.append(Failure(tried(goal, SEEN, "no_room", "put_on_edge", second.choices)))
    assert author.write(goal, None, SEEN, library, failures) is None


def test_many_successes_with_unlike_things_do_not_add_up_to_a_good_chance():
    seen = inventory(pot("mug", (0.5, -0.2), 0.042, 0.08), box("tin", (0.4, 0.1), (0.07, 0.07, 0.08)))
    author, library = SearchAuthor({}), Library()
    tin, mug = Goal("tin", "on", "shelf"), Goal("mug", "on", "shelf")
    used = library.resolve(author.write(tin, None, seen, library, []), tin, "on_surface")
    for _ in range(20):
        library.note(used, tried(tin, seen), has_held=True)
    chances = [library.retrieve(goal, "on_surface", goal.situation(seen))[0][0] for goal in (tin, mug)]
    assert chances[0] > 0.9 > 0.4 > chances[1]


@settings(max_examples=8)
@given(st.floats(-3.1, 3.1))
def test_the_fingers_close_across_a_things_width_and_it_lands_in_the_middle_of_a_container(yaw_rad):
    brick = box("brick", (0.4, 0.1), yaw_rad=yaw_rad)
    seen = inventory(PAN, brick)
    chunk, hold = next(Reach(seen, brick, START, 0.08).grasps(0, 0, 0, 0.02))
    assert abs(hold.grasp[:2, 1] @ (np.cos(yaw_rad), np.sin(yaw_rad))) < 0.1
    assert hold.grasp[:3, 3] == pytest.approx((0.4, 0.1, 0.02), abs=0.003)
    carry = next(Reach(seen, brick, chunk.base_from_tcp[-1], 0.08).releases(hold, "pan", None, 0.01))
    assert carry.base_from_tcp[carry.grasping.argmin(), :3, 3] == pytest.approx((0.5, -0.2, 0.035), abs=0.004)


@pytest.mark.parametrize(
    ("item", "numbers", "cause"),
    [
        (PAN, (0, 0, 0, 0.02), "nothing_there"),
        (box("plank", (0.4, 0.1), (0.12, 0.04, 0.04)), (0, 0, np.pi / 2, 0.02), "too_wide"),
        (BRICK, (0, 0, 0, 0.04), "too_deep"),
        (box("tower", (0.4, 0.1), (0.04, 0.04, 0.2)), (0, 0, 0, 0.06), "too_deep"),
    ],
)
def test_a_grasp_that_cannot_work_says_why_before_anything_moves(item, numbers, cause):
    with pytest.raises(Fault) as caught:
        next(Reach(inventory(item), item, START, 0.08).grasps(*numbers))
    assert caught.value.cause == cause


def test_a_neighbour_in_the_way_is_to_be_moved_first():
    seen, goal = inventory(BRICK, box("wall", (0.4, 0.16), (0.1, 0.04, 0.1))), Goal("brick", "on", "shelf")
    with pytest.raises(Fault) as caught:
        next(Reach(seen, BRICK, START, 0.08).grasps(0, 0, 0, 0.02))
    assert diagnose(goal, seen, seen, caught.value, None).first == Goal("wall", "away", "brick")


def test_the_view_afterwards_decides():
    goal, released_m = Goal("brick", "on", "pan"), np.array([0.5, -0.2, 0.05])

    def cause(*after):
        found = diagnose(goal, SEEN, inventory(PAN, *after), None, released_m)
        return found and found.cause

    assert cause(box("brick", (0.5, -0.2), place="pan")) is None
    assert [cause(), cause(BRICK), cause(box("brick", (0.5, -0.12)))] == ["unseen", "dropped", "astray"]


def test_a_thing_that_passes_for_a_part_of_its_container_is_known_by_the_risen_floor():
    goal, released_m = Goal("die", "on", "pan"), np.array([0.5, -0.2, 0.05])
    filled = merged(PAN, box("die", (0.5, -0.2), (0.03,) * 3))
    assert diagnose(goal, SEEN, inventory(filled), None, released_m) is None
    assert diagnose(goal, SEEN, inventory(filled), None, None).cause == "unseen"
    assert diagnose(goal, inventory(filled, SEEN.items["die"]), inventory(filled), None, released_m)


def carries(seen, name, where, aim_m=None, drop_m=0.005):
    chunk, hold = next(Reach(seen, seen.items[name], START, 0.08).grasps(0, 0, 0, 0.02))
    return Reach(seen, seen.items[name], chunk.base_from_tcp[-1], 0.08).releases(hold, where, aim_m, drop_m)


def test_the_fingers_do_not_open_inside_a_narrow_cup():
    seen = inventory(SEEN.items["die"], pot("cup", (0.5, -0.2), radius_m=0.038, height_m=0.04))
    with pytest.raises(Fault, match="no room to let go"):
        next(carries(seen, "die", "cup"))
    assert next(carries(seen, "die", "cup", drop_m=0.04))


def test_a_spot_on_the_table_is_not_in_a_tray_that_stands_there():
    seen = inventory(SEEN.items["die"], pot("tray", (0.45, -0.2), radius_m=0.14, height_m=0.02))
    carry = next(carries(seen, "die", "table", np.array([0.45, -0.2])))
    assert np.linalg.norm(carry.base_from_tcp[carry.grasping.argmin(), :2, 3] - (0.45, -0.2)) > 0.14


def test_a_load_is_carried_round_the_base():
    seen = inventory(box("die", (0.22, -0.35), (0.03,) * 3))
    path_m = next(carries(seen, "die", "shelf", np.array([0.22, 0.35]))).base_from_tcp[:, :2, 3]
    assert np.linalg.norm(path_m, axis=1).min() > 0.3
