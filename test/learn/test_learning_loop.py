"""The commands, as a user joins them: play on workers, train, export, and evaluate."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from commands import answer, run
from nodes.graph_world import ended, playing, read_bag, read_until, two_tasks, wait_until

from play_core.play.attempt import Result
from play_core.policy import is_learned
from play_core.store.session import Session
from play_nodes.job import read_job
from play_nodes.names import STATUS
from play_nodes.outside.ros import outside_node
from play_nodes.retraining import Retrainer

ISOLATED = ["unshare", "--map-root-user", "--net"]


def kill_one(processes, words):
    for process in processes:
        with suppress(psutil.Error):
            if words in " ".join(process.cmdline()):
                process.kill()
                return
    pytest.fail(f"no process is {words}")


def assert_whole(session, count):
    rows = session.database.rows()
    assert [row.attempt.number for row in rows] == list(range(1, count + 1))
    assert sorted(session.bags.iterdir()) == [session.folder / row.bag for row in rows]
    for row in rows:
        ((_, verdict),) = read_bag(session.folder / row.bag)["/play/verdict"]
        assert verdict.attempt_id == row.attempt.id
        assert (row.attempt.result == Result.SUCCESS) == row.true_success
    # A repeat would start in the same simulator at the same moment as another.
    assert len({(row.attempt.start_stamp_s, row.attempt.placed) for row in rows}) == count


@pytest.fixture(scope="module")
def played(tmp_path_factory, scripted_folder):
    """The flags for its tasks and settings, and a session in which a worker was killed."""
    folder = tmp_path_factory.mktemp("learning")
    *flags, _, out = two_tasks(folder, scripted_folder)
    with (folder / "quick.yaml").open("a") as config:
        config.write("\nlearning: {steps: 300, width: 96, depth: 2, batch: 128, learning_rate: 0.004}")
    session = Session(out)
    with playing(*flags, "--out", out, "--attempts", 4, "--workers", 2) as process:
        wait_until(lambda: process.poll() or (session.exists and session.database.count_attempts()))
        kill_one(psutil.Process(process.pid).children(), "spawn_main")
        code, summary, err = ended(process)
    assert (code, summary["restarts"]) == (0, 1), err
    return flags, session


@pytest.fixture(scope="module")
def checkpoint(played):
    flags, session = played
    out = session.folder.with_name("my policy")
    assert run("train", "policy", session.folder, *flags[2:], "--out", out) == 0
    return out


def test_a_killed_worker_loses_no_attempt_and_repeats_none(played):
    assert_whole(played[1], 4)
    assert sorted(one.name for one in played[1].folder.glob("simulator*")) == ["simulator.json", "simulators"]


def test_training_ends_with_the_command_that_tries_its_own_tasks(played, checkpoint, capfd):
    flags, session = played
    assert run("train", "policy", session.folder, *flags[2:], "--out", checkpoint) == 0
    assert f"evaluate '{checkpoint}' --tasks {flags[1]}" in capfd.readouterr().err


def test_an_exported_data_set_teaches_what_its_session_does(played, checkpoint, tmp_path, capfd):
    flags, session = played
    answer(capfd, "export", session.folder, "--format", "lerobot", "--snapshots", "--out", tmp_path / "set")
    train = ["train", "policy", tmp_path / "set", *flags[2:]]
    assert run(*train, "--out", tmp_path / "none") == 2
    assert "--tasks" in capfd.readouterr().err
    from_set = answer(capfd, *train, *flags[:2], "--out", tmp_path / "points")
    from_session = answer(capfd, "train", "policy", session.folder, *flags[2:], "--out", checkpoint)
    assert from_set["loss"] == pytest.approx(from_session["loss"], rel=0.15)
    in_pictures = answer(capfd, *train, "--encoder", "images", "--steps", 2, "--out", tmp_path / "pictures")
    assert in_pictures["episodes"] == from_set["episodes"] == from_session["episodes"] == 4


def test_judged_trials_run_through_the_policy_node_which_can_brake(played, checkpoint, tmp_path):
    """With a frame every ten seconds, the policy keeps finding its streams late."""
    (*tasks, _, config), slow, heard = played[0], tmp_path / "slow.yaml", []
    slow.write_text(f"{config.read_text()}\nrecording: {{frame_rate_hz: 0.1}}")
    command = ["evaluate", checkpoint, *tasks, "--config", slow, "--judged", "--out", tmp_path / "trials"]
    command += ["--trials", 1, "--task", "pineapple_onto_shelf", "--json"]
    with subprocess.Popen(
        [sys.executable, "-m", "play_cli", *map(str, command)],
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
    ) as process:  # fmt: skip
        domain = int(read_until(process, "ROS domain").split()[-1].rstrip("."))
        with outside_node(domain, "loopback", "a_person") as node:
            node.create_subscription(STATUS.type, STATUS.name, heard.append, 100)
            code, figures, err = ended(process)
    assert code == 0, err
    (row,) = (session := Session(tmp_path / "trials")).database.rows()
    assert is_learned(row.attempt.demo)
    assert figures["successes"] == row.true_success
    statuses = [one.data.removeprefix(f"{row.attempt.task}: ") for one in heard]
    moves = sum(status.startswith("moving") for status in statuses)
    # Each further path has replaced a running one.
    assert len(read_bag(session.folder / row.bag)["/play/path"]) > moves
    assert (braked := "braked, since the cameras' streams are late") in statuses
    assert f"moving, from {row.attempt.demo}" in statuses[statuses.index(braked) :]


@contextmanager
def two_nodes(home):
    """A command's prefix for the cluster's network, which has only loopback; its address; and its process."""
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    if not tools or subprocess.run([*ISOLATED, "true"], check=False).returncode:
        pytest.skip("Ray is run only in a network of its own, and none can be made here")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    quiet = {
        "HOME": str(home),
        "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface")),
        "HF_HUB_OFFLINE": "1",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    }
    command = [*ISOLATED, sys.executable, str(Path(__file__).with_name("two_nodes.py"))]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | quiet
    ) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        inside = ["nsenter", f"--target={cluster.pid}", "--user", "--net", "--preserve-credentials"]
        inside += ["env", *map("=".join, quiet.items())]
        yield [*inside, sys.executable, "-m", "play_cli"], address, psutil.Process(cluster.pid)


def test_play_and_evaluate_spread_over_two_nodes_of_ray(played, checkpoint, tmp_path):
    flags, session = played[0], Session(tmp_path / "out")
    with two_nodes(tmp_path) as (program, address, cluster):

        def start(*words):
            command = [*program, *map(str, [*words, *flags]), "--ray", address, "--json"]
            return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

        def actors():
            return [one for one in cluster.children(recursive=True) if one.name().startswith("ray::_Actor")]

        with start("play", "--attempts", 3, "--out", session.folder) as process:
            wait_until(lambda: process.poll() or (session.exists and session.database.count_attempts()))
            assert process.poll() is None, process.stderr.read()
            assert len({one.ppid() for one in actors()}) == 2
            actors()[0].send_signal(signal.SIGKILL)
            code, _, err = ended(process)
        assert code == 0, err
        assert_whole(session, 3)
        with start("evaluate", checkpoint, "--trials", 1) as process:
            code, figures, err = ended(process)
    assert (code, figures["trials"], figures["scored_by"]) == (0, 2, "referee"), err


def test_play_retrains_and_the_new_policy_takes_the_next_attempt(played, checkpoint, tmp_path):
    """With the episodes of `checkpoint`, whose lessons are in the cache."""
    session = played[1]
    job = read_job(session)
    job = job.model_copy(update={"arguments": job.arguments.model_copy(update={"retrain": 3})})
    with Retrainer(job, session, print) as retrainer:
        retrainer.check(2)
        assert not session.policies.exists()
        wait_until(lambda: retrainer.check(4) or len(session.database.events("training")) > 1)
    assert sorted(one.name for one in session.policies.iterdir()) == ["after_3.png", "after_3.safetensors"]
    shutil.copytree(session.folder, out := tmp_path / "on")
    with playing("--out", out, "--attempts", 5, "--retrain", 3, "--in-process") as process:
        code, _, err = ended(process)
    assert code == 0, err
    assert Session(out).attempts()[-1].demo == "policies/after_3"
