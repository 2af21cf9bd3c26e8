import json

import numpy as np
import pytest
from builders import pick_and_place, write_tasks
from unattended.household_world import ROBOT, SCENE, SETTINGS, lay_out, on_table
from vlm.vlm_world import says, serving

from play_cli.main import main
from play_core.demos.demo import read_demo, write_demo
from play_core.demos.task import Task
from play_core.errors import BadInput
from play_core.geometry.poses import transform
from play_core.perception.perceiver import Perceiver
from play_rigs.mujoco.rig import MujocoRig


def annotate(folder, tmp_path, reply):
    with serving(reply) as server:
        (config := tmp_path / "vlm.yaml").write_text(
            f"vlm: {{provider: openai, model: tiny, url: '{server.url}'}}"
        )
        return main(["annotate", str(folder), "--config", str(config)])


def points_at(point, camera="left", at="lets go"):
    def reply(handler):
        question = handler.server.requests[-1][2]["messages"][0]["content"][0]["text"]
        moment = next(
            int(line.split(":")[0]) for line in question.splitlines() if at in line and line[0].isdigit()
        )
        says(
            json.dumps({"keyframes": [{"moment": moment, "thing": "it", "camera": camera, "point": point}]})
        )(handler)

    return reply


def test_a_release_follows_the_thing_that_the_model_points_at(tmp_path):
    with MujocoRig(SCENE, ROBOT) as rig:
        views = []
        for x_m, y_m in ((0.6, 0.0), (0.5, 0.1)):
            lay_out(rig, carton=on_table("carton", x_m, y_m), pineapple=on_table("pineapple", 0.4, -0.25))
            views.append(rig.observe())
    beside_m = np.array([0.6, -0.13, 0.03])
    write_demo(
        folder := tmp_path / "demo",
        views[0],
        pick_and_place(np.array([0.4, -0.25, 0.03]), beside_m),
        views[0],
    )

    def releases_m():
        tasks = {"task": Task("task", "", (), (), {"demo": read_demo(folder)})}
        (match,) = Perceiver(tasks, SETTINGS.perception).locate("task", ["demo"], views[1])
        return transform(match.anchors[1].scene_from_demo, beside_m[None])[:, 0, :2]

    assert np.linalg.norm(releases_m()[0] - beside_m[:2]) < 0.02
    x, y = views[0].views["left"].camera.project(np.array([0.6, 0.0, 0.1]))[0]
    assert annotate(folder, tmp_path, points_at([y / 480 * 1000, x / 640 * 1000])) == 0
    assert np.linalg.norm(releases_m() - (0.5, -0.03), axis=1).min() < 0.01
    assert (folder / ".annotation/demo.png").is_file()


def test_a_keyframe_between_the_contacts_becomes_a_visit_and_is_not_overwritten(tmp_path):
    demo = write_tasks(tmp_path)
    assert annotate(demo.parents[1], tmp_path, points_at([500, 500], at="2: at")) == 0
    assert len(read_demo(demo).visits) == 1
    before = (demo / "keyframes.yaml").read_text()
    assert annotate(demo.parents[1], tmp_path, points_at([1, 1])) == 0
    assert (demo / "keyframes.yaml").read_text() == before


@pytest.mark.parametrize(
    "reply", [points_at([500, 1001]), points_at([5, 5], "top"), says('{"keyframes": []}')]
)
def test_an_unusable_answer_changes_nothing(tmp_path, reply):
    demo = write_tasks(tmp_path)
    assert annotate(demo, tmp_path, reply) == 1
    assert not (demo / "keyframes.yaml").exists()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [("time: 99, camera: left, pixel: [1, 1]", "time"), ("time: 1, camera: top, pixel: [1, 1]", "camera"),
     ("time: 1, camera: left, pixel: [64, 1]", "pixel")],
)  # fmt: skip
def test_a_faulty_keyframe_is_named(tmp_path, entry, cause):
    (write_tasks(tmp_path) / "keyframes.yaml").write_text(f"keyframes: [{{{entry}}}]")
    with pytest.raises(BadInput, match=rf"keyframes\.yaml: keyframes\.0\.{cause}"):
        read_demo(tmp_path / "shelve/demos/demo_0").first()
