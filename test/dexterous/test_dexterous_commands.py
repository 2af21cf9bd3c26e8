"""From play to an assembly, and each use of the result."""

import json
import subprocess
import sys

import pytest

from play_cli.bench.dexterous import efficiency
from play_cli.evaluate import dexterous as evaluation
from play_cli.main import main
from play_core.resources import share_dir
from play_learn.dexterous import training
from play_learn.dexterous.checkpoint import read_checkpoint
from play_rigs.robot import resolve


@pytest.fixture
def run(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(training, "ROLLOUT", 64)
    (tmp_path / "small.yaml").write_text("dexterous: {environments: 4, width: 64}")

    def run(words, code=0):
        assert main([*words.split(), "--json"]) == code
        told = capfd.readouterr()
        return told.err if code else json.loads(told.out.splitlines()[-1])

    return run


def test_play_resumes_and_refuses_another_hand_or_other_settings(run, tmp_path):
    play = "train dexterous play --config small.yaml"
    assert run(f"{play} --steps 64 --workers 2")["step"] == 64
    assert run(f"{play} --steps 128 --workers 1")["step"] == 128
    card, tensors = read_checkpoint(tmp_path / "dexterous_play")
    assert ([one.step for one in card.curve], int(tensors["step.log_std"])) == ([64, 128], 80)
    assert "seed 0, not 3" in run(f"{play} --seed 3", code=2)
    hand = (share_dir() / "config/hands/allegro.yaml").read_text()
    (tmp_path / "other.yaml").write_text(hand.replace("torque_nm: 0.7", "torque_nm: 0.3"))
    for words in (play, "train dexterous assemble --from dexterous_play"):
        assert "another hand, allegro, which differs in torque_nm" in run(
            f"{words} --hand other.yaml", code=2
        )
    urdf = resolve(address := card.hand.urdf, tmp_path)
    (tmp_path / urdf.name).write_text(urdf.read_text().replace("0 0 0.054", "0 0 0.07"))
    (tmp_path / "other.yaml").write_text(hand.replace(address, urdf.name))
    assert "differs in urdf" in run(f"{play} --hand other.yaml", code=2)
    (tmp_path / "other.yaml").write_text(hand.replace("joint_3.0", "joint_33"))
    assert "postures_rad: must name each" in run(f"{play} --hand other.yaml", code=2)
    (tmp_path / "tight.yaml").write_text("Dexterous: {Clearance_M: 0.0005}")
    assemble = "train dexterous assemble --from dexterous_play --config tight.yaml"
    tuned = run(f"{assemble} --task gear --steps 64 --workers 1")
    assert (tuned["task"], tuned["step"], tuned["tolerance_m"]) == ("gear", 64, 0.0005)
    assert read_checkpoint(tmp_path / "dexterous_assembly")[1]["weight.log_std"].equal(
        tensors["weight.log_std"]
    )


def test_a_policy_from_demos_seats_the_gear_here_and_through_ros(run, tmp_path, monkeypatch):
    run(
        "train dexterous assemble --task gear --demos 20 --steps 0 --workers 1 --config small.yaml --out gear"
    )
    monkeypatch.setattr(
        evaluation, "_SWEEPS", {name: ((), *own[1:]) for name, own in evaluation._SWEEPS.items()}
    )
    monkeypatch.setattr(evaluation, "_FILMED", 1)
    figures = run("evaluate gear --trials 3 --workers 1")
    assert figures["successes"] > 0
    assert {file.name for file in (tmp_path / "gear/evaluation").iterdir()} == {
        "gear.mp4",
        "gear_clearance.png",
        "gear_spread.png",
    }
    command = [sys.executable, "-m", "play_cli", "dexterous", "gear", "--trials=3", "--json"]
    assert json.loads(subprocess.check_output(command, timeout=300))["successes"] > 0


def test_efficiency_compares_the_steps_to_equal_success_and_says_when_it_is_a_bound():
    assert efficiency({0: 0.1, 10: 0.85, 20: 0.9}, {0: 0, 10: 0.1, 80: 0.8, 160: 1})["ratio"] == 8
    found = efficiency({0: 0.9, 10: 0.9}, {0: 0, 50: 0.5})
    assert (found["ratio"], found["is_lower_bound"]) == (5, True)
    assert efficiency({0: 0.04, 10: 0.9, 20: 0.02}, {0: 0, 500: 0})["ratio"] == 0
