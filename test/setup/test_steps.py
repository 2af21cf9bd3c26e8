"""Each step of set-up is done once, says what it is doing, and can be cut short."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from bootstrap import progress
from bootstrap.errors import SetupError
from bootstrap.workspace import Workspace, fingerprint

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path, dict(os.environ))


def step(workspace, action, key="1"):
    workspace.ensure(workspace.folder / "step.done", key, "stepping", action, workspace.project / "made")


def test_a_step_runs_again_only_for_a_new_key_or_a_lost_result(workspace):
    made, calls = workspace.project / "made", []

    def runs(key):
        calls.clear()
        step(workspace, lambda: calls.append(made.touch()), key)
        return bool(calls)

    assert [runs("1"), runs("1"), runs("2"), runs("2")] == [True, False, True, False]
    made.unlink()
    assert runs("2")


def test_an_interrupted_update_is_not_taken_for_the_state_before_it(workspace):
    made = workspace.project / "made"

    def interrupted():
        made.write_text("half")
        raise KeyboardInterrupt

    step(workspace, lambda: made.write_text("whole"), key="old")
    with pytest.raises(KeyboardInterrupt):
        step(workspace, interrupted, key="new")
    step(workspace, lambda: made.write_text("whole"), key="old")
    assert made.read_text() == "whole"


def test_set_up_waits_for_a_command_that_outlived_a_killed_one(workspace, capsys):
    script = """
import os, sys
from pathlib import Path
from bootstrap.workspace import Workspace
workspace = Workspace(Path(sys.argv[1]), dict(os.environ))
orphan = lambda: workspace.run("sh", "-c", "kill -9 $PPID; sleep 1; echo late > ../../made")
workspace.ensure(workspace.folder / "step.done", "1", "stepping", orphan, workspace.project / "made")
"""
    killed = subprocess.run([sys.executable, "-c", script, workspace.project], cwd=PROJECT, check=False)
    assert killed.returncode == -9
    seen = []
    step(workspace, lambda: seen.append((workspace.project / "made").read_text()))
    assert seen == ["late\n"]


def test_set_ups_that_start_together_do_a_step_once(tmp_path):
    calls = []

    def set_up():
        workspace = Workspace(tmp_path, dict(os.environ))
        step(workspace, lambda: calls.append(workspace.run("sh", "-c", "sleep 0.2; touch ../../made")))

    threads = [threading.Thread(target=set_up) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(calls) == 1


def test_progress_goes_to_stderr(workspace, capsys, monkeypatch):
    monkeypatch.setattr(progress, "PIPE_INTERVAL_S", 0.05)
    step(workspace, lambda: workspace.run("sh", "-c", "echo halfway; sleep 0.5"))
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("run: stepping\n")
    assert " s  halfway\n" in err


def test_a_failure_shows_its_cause_and_names_the_log(workspace, capsys):
    with pytest.raises(SetupError, match=r"setup\.log"):
        step(workspace, lambda: workspace.run("sh", "-c", "echo disk $((1 + 1)) is full >&2; exit 1"))
    assert "disk 2 is full" in capsys.readouterr().err
    assert not (workspace.folder / "step.done").exists()


def test_a_fingerprint_follows_content_and_not_place(tmp_path):
    def of(checkout, text):
        file = tmp_path / checkout / "msg" / "A.msg"
        file.parent.mkdir(parents=True)
        file.write_text(text)
        return fingerprint(files=[file])

    assert of("a", "bool x") == of("b", "bool x") != of("c", "bool y")
