import json

import pytest
from skills.skills_world import box, inventory, pot, tried

from play_cli.main import main
from play_core.errors import BadInput
from play_learn.skills.faults import Fault
from play_learn.skills.goals import Goal
from play_learn.skills.library import LIBRARY_FILE, Draft, Library

SEEN = inventory(pot("pan", (0.5, -0.2)), box("brick", (0.4, 0.1)))
PAN, BRICK = Goal("pan", "on", "shelf"), Goal("brick", "on", "shelf")
BY_RIM = '''def by_rim(thing):
    """Take a thing by its rim."""
    t = perceive()[thing]
    grasp(thing, across=t["width"] / 2, depth=0.02)

def carry(thing, where):
    """Carry it."""
    by_rim(thing)
    place(where)'''


def ran(library, code=BY_RIM, goal=PAN, cause=None, has_held=True):
    used = library.resolve(Draft(code, "someone", takes=(code[4:].partition("(")[0], {})), goal, "on_surface")
    library.note(used, tried(goal, SEEN, cause), has_held)
    return [one.name for one in used]


def test_it_keeps_only_what_worked_and_lasts(tmp_path):
    library = Library.open(tmp_path / "new", may_be_new=True)
    ran(library, cause="missed", has_held=False)
    assert not library.skills
    ran(library, cause="cramped")
    assert list(library.skills) == ["by_rim"]
    ran(library)
    again = Library.open(tmp_path / "new")
    assert (again.skills, len(again.practice)) == (library.skills, 3)
    assert again.skills["carry"].preconditions["width"] == pytest.approx((0.18, 0.18), abs=0.005)


def test_duplicates_are_merged_and_namesakes_are_not():
    ran(library := Library())
    reworded = (
        BY_RIM.replace("by_rim", "pinch")
        .replace("carry", "move")
        .replace("t = ", "it = ")
        .replace("t[", "it[")
    )
    assert ran(library, reworded.replace("0.02", "0.021").replace("Carry it", "Move")) == ["by_rim", "carry"]
    assert ran(library, "def again(a, b):\n    carry(a, b)") == ["by_rim", "carry"]
    assert [one.successes for one in library.skills.values()] == [3, 3]
    assert ran(library, BY_RIM.replace("0.02", "0.03")) == ["by_rim_2", "carry_2"]
    assert "by_rim_2(thing)" in library.skills["carry_2"].code
    with pytest.raises(Fault, match="the name grasp is taken"):
        ran(library, "def grasp(a, b):\n    pass")


def test_merging_never_changes_what_a_program_does():
    ran(library := Library())
    ran(library, "def far(a, b):\n    place(b, 0.5, 0.4)")
    assert ran(library, "def far(a, b):\n    place(b, 0.53, 0.4)") == ["far_2"]
    by_keyword = BY_RIM.replace("thing", "it").replace("    by_rim(it)", "    by_rim(it=it)")
    assert ran(library, by_keyword) == ["by_rim_2", "carry_2"]
    late = "def first(a):\n    by_rim(a)\ndef by_rim(a):\n    grasp(a)\ndef go(a, b):\n    first(a)"
    assert ran(library, late) == ["by_rim_3", "first", "go"]


def test_a_skill_that_a_person_adds_is_tried_unless_it_lacks_a_function():
    ran(library := Library())
    added = {name: one.model_copy(update={"record": ()}) for name, one in library.skills.items()}
    assert Library(added.values()).retrieve(BRICK, "on_surface", BRICK.situation(SEEN))[0][0] == 0.5
    assert not Library([added["carry"]]).retrieve(BRICK, "on_surface", BRICK.situation(SEEN))


def test_a_skill_is_retired_for_failing_where_it_worked_and_not_elsewhere():
    ran(library := Library())
    for _ in range(6):
        ran(library, goal=BRICK, cause="nothing_there", has_held=False)
    (for_pan,), (for_brick,) = (
        library.retrieve(goal, "on_surface", goal.situation(SEEN)) for goal in (PAN, BRICK)
    )
    assert for_pan[0] > 0.7 > 0.1 > for_brick[0]
    for _ in range(6):
        ran(library, cause="no_room")
    assert library.retrieve(PAN, "on_surface", PAN.situation(SEEN))
    for _ in range(3):
        ran(library, cause="astray")
    assert not library.retrieve(PAN, "on_surface", PAN.situation(SEEN))
    assert library.retrieve(PAN, "take", PAN.situation(SEEN))


def test_a_demo_serves_only_its_own_things():
    ran(library := Library(), "def shown(a, b):\n    demo('pan_up')")
    assert [len(library.retrieve(goal, "on_surface", goal.situation(SEEN))) for goal in (PAN, BRICK)] == [
        1,
        0,
    ]


def test_a_person_reads_it_and_another_agent_gets_what_is_in_use(tmp_path, capsys):
    library = Library.open(tmp_path / "mine", may_be_new=True)
    ran(library)
    for cause in (None, "astray", "astray", "astray"):
        ran(library, "def toss(a, b):\n    grasp(a)", cause=cause)

    def told(*words):
        assert main(["skills", *map(str, words), "--library", str(tmp_path / "mine")]) == 0
        return capsys.readouterr().out

    assert "toss" not in told("list")
    assert "Retired" in told("list", "--all")
    assert "worked 1 of 1 times" in told("show", "carry")
    assert json.loads(told("show", "carry", "--json"))["calls"] == ["by_rim"]
    told("export", "--out", tmp_path / "gift")
    assert list(Library.open(tmp_path / "gift").skills) == ["by_rim", "carry"]
    compile((tmp_path / "gift" / "skills.py").read_text(), "skills.py", "exec")
    assert (
        main(["skills", "export", "--library", str(tmp_path / "mine"), "--out", str(tmp_path / "gift")]) == 2
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format_version": 1', '"format_version": 2', "upgrade"),
        ("place(where)", "import os", "skills.1.code: .*import nothing"),
        ("def carry", "def by_rim", "by_rim is taken"),
        ('"skills": [', '"skills": ', "is not JSON"),
    ],
)
def test_a_spoilt_library_is_refused_by_name(tmp_path, old, new, words):
    ran(Library.open(tmp_path, may_be_new=True))
    (file := tmp_path / LIBRARY_FILE).write_text(file.read_text().replace(old, new))
    with pytest.raises(BadInput, match=f"{LIBRARY_FILE}: .*{words}"):
        Library.open(tmp_path)
