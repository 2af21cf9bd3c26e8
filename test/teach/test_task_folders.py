import shlex

import pytest
from builders import HOUSEHOLD, facts, observation, pick_and_place, write_tasks
from teach.teach_world import SHELVE

from play_cli.main import main
from play_core.demos.task import check_views, read_tasks
from play_core.errors import BadInput
from play_core.facts import Fact
from play_core.teaching import draft as draft_module
from play_core.teaching.descriptions import (
    described,
    near_misses,
    parse_facts,
    read_descriptions,
    reverse_to_teach,
)
from play_core.teaching.draft import WAYPOINTS, Draft

TASKS = {name: described(task.instruction, task.needs, task.gives, name) for name, task in HOUSEHOLD.items()}


def complete_draft(tasks, name="shelve"):
    draft = Draft(tasks, name)
    draft.begin(SHELVE, observation(cameras=("left", "waypoints")))
    draft.save_recording(pick_and_place())
    draft.save_trajectory(pick_and_place())
    draft.save_picture(WAYPOINTS, observation().views["left"].rgb[:10])
    draft.save_final_views(observation())
    return draft


def demos_in(folder):
    tasks = read_tasks(folder)
    check_views(tasks)
    return {name: list(task.demos) for name, task in tasks.items()}


def test_a_new_task_appears_only_with_its_first_demo(tmp_path):
    write_tasks(tmp_path)
    draft = complete_draft(tmp_path, "étagère 2")
    assert demos_in(tmp_path) == {"shelve": ["demo_0"]}
    assert Draft(tmp_path, "étagère 2").description() == SHELVE
    draft.keep()
    assert demos_in(tmp_path) == {"shelve": ["demo_0"], "étagère 2": ["demo_0"]}
    assert not list(tmp_path.rglob(".*"))


def test_demos_are_numbered_on_and_the_task_file_is_kept(tmp_path):
    write_tasks(tmp_path).rename(tmp_path / "shelve/demos/demo_9")
    text = (tmp_path / "shelve/task.yaml").read_text()
    assert [complete_draft(tmp_path).keep().name for _ in range(2)] == ["demo_10", "demo_11"]
    assert demos_in(tmp_path) == {"shelve": ["demo_9", "demo_10", "demo_11"]}
    assert (tmp_path / "shelve/task.yaml").read_text() == text


def test_a_folder_of_notes_becomes_a_task(tmp_path):
    (tmp_path / "shelve").mkdir()
    (tmp_path / "shelve/notes.txt").touch()
    complete_draft(tmp_path).keep()
    assert demos_in(tmp_path) == {"shelve": ["demo_0"]}


@pytest.mark.parametrize("name", ["shelve", "new"])
def test_an_interrupted_keep_breaks_nothing_and_loses_nothing(tmp_path, monkeypatch, name):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    write_tasks(tmp_path)
    draft = complete_draft(tmp_path, name)
    with monkeypatch.context() as patch:
        patch.setattr(draft_module.os, "fsync", interrupt)
        with pytest.raises(KeyboardInterrupt):
            draft.keep()
    assert demos_in(tmp_path) == {"shelve": ["demo_0"]}
    assert Draft(tmp_path, name).keep().name in demos_in(tmp_path)[name]


@pytest.mark.parametrize(
    "name",
    ["", " ", ".", "..", "../up", "/abs", "a\\b", ".hid", "__x", "a\nb", "x" * 300, "task.yaml", "\udcff"],
)
def test_an_unusable_name_is_refused_before_anything_else(tmp_path, capsys, name):
    assert main(["teach", name, "--rig", "absent.yaml", "--tasks", str(tmp_path / "tasks")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "give a plain name" in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "fault"),
    [
        ("--tasks {}/shelve", "one task's folder"),
        ("--tasks {}/shelve/task.yaml", "not a folder"),
        ("--poses-of flange", "goes with --topic"),
        ("--gripper-topic /g --gripper-range 1,1", "two different numbers"),
        ("--countdown nan", "give seconds"),
        ("--max-gap 0", "0.1 or more"),
        ("--rig mujoco", "is a simulator"),
    ],
)
def test_a_wrong_flag_is_named(tmp_path, capsys, flags, fault):
    write_tasks(tmp_path)
    arguments = ["teach", "new", "--rig", "absent.yaml", "--tasks", str(tmp_path)]
    assert main([*arguments, *shlex.split(flags.format(tmp_path))]) == 2
    assert fault in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "cup table, lid cup",
        "cup on table; lid in cup,",
        "[[cup, table], ['lid', cup]]",
        "[cup,table] [lid,cup]",
    ],
)
def test_facts_are_read_as_people_type_them(text):
    assert tuple(parse_facts(text, "needs")) == facts("cup table, lid cup")


def test_names_may_have_spaces_and_facts_may_be_few():
    assert parse_facts("red cup on top shelf", "needs") == [Fact("red cup", "top shelf")]
    assert parse_facts("cup, table", "needs") == [Fact("cup", "table")]
    assert parse_facts(" ", "needs") == []


@pytest.mark.parametrize(
    "text", ["cup", "red cup shelf", "a on b on c", "[cup]", "[", "cup on", "cup on \x1b"]
)
def test_what_is_no_fact_is_refused(text):
    with pytest.raises(BadInput, match=r"--needs: .*OBJECT on PLACE"):
        parse_facts(text, "--needs")


def test_a_task_must_change_something():
    with pytest.raises(BadInput, match="gives"):
        described("Wait.", facts("cup table"), facts("cup table"), "the task")


def test_a_name_that_is_nearly_in_use_is_pointed_out():
    task = described("Up.", facts("Bowl tabel"), facts("Bowl rack"), "")
    assert [line.split(";")[0] for line in near_misses(task, TASKS.values())] == [
        "other tasks say bowl, not Bowl",
        "other tasks say table, not tabel",
    ]


def test_the_missing_reverse_is_named_unless_a_sequence_undoes_the_task():
    def reverse(name, *others):
        return reverse_to_teach(TASKS[name], {other: TASKS[other] for other in others})

    assert reverse("bowl_up", "fruit_down") == "--needs 'bowl on shelf' --gives 'bowl on table'"
    assert reverse("fruit_in", "fruit_out") is None
    assert reverse("fruit_in", "fruit_down", "bowl_up") is not None
    into = described("In.", facts("fruit shelf, bowl table"), facts("fruit bowl"), "")
    assert reverse_to_teach(TASKS["fruit_up"], {"into": into, "out": TASKS["fruit_out"]}) is None


def test_another_tasks_broken_file_is_only_reported(tmp_path):
    write_tasks(tmp_path)
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/task.yaml").write_text("needs: [")
    tasks, (fault,) = read_descriptions(tmp_path)
    assert list(tasks) == ["shelve"]
    assert "broken/task.yaml" in fault
