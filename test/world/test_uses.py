"""From exploring play in MuJoCo to a world model, and each of its uses."""

import json
from unittest.mock import Mock

from builders import pick_and_place

from play_cli.main import main
from play_core.errors import MotionRefused
from play_core.motion.chunk import Chunk
from play_core.play.performance import Performance
from play_core.policy import Option, Proposal
from play_core.store.session import Session

SHOWN = pick_and_place()


def test_a_plan_is_put_to_the_model_only_when_it_is_next_and_the_gate_has_passed_it():
    plans = {demo: Chunk(SHOWN.times_s, SHOWN.base_from_tcp, SHOWN.gripper_width_m < 0.07) for demo in "abcd"}
    arm, policy, asked = Mock(), Mock(), []

    def veto(task, scene, plan):
        asked.extend(demo for demo, own in plans.items() if own is plan)
        return "unlikely" * (plan is plans["b"])

    arm.check.side_effect = [MotionRefused("too far"), MotionRefused("too far"), None, None]
    policy.propose.side_effect = lambda task, demos, *_: Proposal(
        [Option(demo, plans[demo], None, 1.0) for demo in demos[:2] for _ in range(2)]
    )
    (performance := Performance(Mock(), arm, policy, "task", 0, veto=veto)).run([[*plans]], Mock())
    assert (asked, performance.demo, arm.execute.call_count) == (["b", "c"], "c", 1)
    assert performance.rejections == {"a": "the gate refused it: too far", "b": "unlikely"}


def test_a_model_of_play_checks_plans_ranks_policies_and_trains_one(scripted_folder, tmp_path, capfd):
    def run(*words, code=0, **settings):
        (config := tmp_path / "settings.yaml").write_text(json.dumps(settings))
        assert main([*map(str, words), *["--config", str(config)] * bool(settings), "--json"]) == code
        told = capfd.readouterr()
        return told.err if code else json.loads(told.out.splitlines()[-1])

    tasks, out, world = (tmp_path / name for name in ("tasks", "out", "world"))
    tasks.mkdir()
    for name in ("pineapple_into_bowl", "pineapple_out_of_bowl"):
        (tasks / name).symlink_to(scripted_folder / name)
    play = "play", "--tasks", tasks, "--out", out, "--in-process"
    recording = {"width": 64, "height": 48, "frame_rate_hz": 5}
    run(*play, "--attempts", 1, recording=recording, play={"explore": 1, "whims": ["slip"]})
    assert run(*play, "--attempts", 3, recording=recording)["judged_successes"] == 2
    tiny = {
        "channels": 32,
        "latent_channels": 4,
        "batch": 1,
        "steps": 1,
        "sketch_steps": 1,
        "dynamics_steps": 400,
    }
    told = run("train", "world", out, "--out", world, world=tiny)
    assert (told["things"], told["failures"]) == (["bowl", "pineapple"], 1)

    for name, steps in (("good", 600), ("bad", 1)):
        run(
            "train",
            "policy",
            out,
            "--out",
            tmp_path / name,
            "--steps",
            steps,
            learning={"width": 96, "batch": 128},
        )
    flags = "--world", world, "--trials", 1, "--workers", 1
    ranking = run("evaluate", tmp_path / "bad", tmp_path / "good", *flags)["ranking"]
    assert [(one["policy"][-3:], one["success"] > 0) for one in ranking] == [("ood", True), ("bad", False)]
    told = run(
        "train", "rl", tmp_path / "good", *flags, "--rounds", 1, "--steps", 2, "--out", tmp_path / "better"
    )
    assert told["episodes"] >= 2
    assert (tmp_path / "better/policy.safetensors").exists()

    # No chance is quite 1, so this keeps back every plan.
    certain = {"least_chance": 1, "looks": 1, "recoveries": 0}
    assert "a chance of only" in run(*play, "--attempts", 4, "--world", world, play=certain, code=3)
    assert len(Session(out).attempts()) == 3
    tasks.rename(tmp_path / "moved")
    assert "give them as --tasks" in run("train", "world", out, "--out", world, code=2)
