"""Play in Gazebo through the real nine processes, from demos that were recorded in MuJoCo."""

import json

import numpy as np
from nodes.graph_world import ended, playing, read_bag, two_tasks

from play_core.store.session import Session


def test_the_nodes_play_an_attempt_that_truly_succeeds(tmp_path, scripted_folder):
    folder = tmp_path / "out"
    arguments = two_tasks(tmp_path, scripted_folder)
    # Few frames keep the attempt short.
    (tmp_path / "quick.yaml").write_text("perception: {grounding_demos: 1}\nrecording: {frame_rate_hz: 2}")
    with playing(*arguments, "--rig", "gazebo", "--attempts", 1) as process:
        code, summary, err = ended(process)
    assert code == 0, err
    assert (summary["attempts"], summary["judged_successes"], summary["true_successes"]) == (1, 1, 1)

    saved = json.loads((folder / "simulator.json").read_text())
    assert saved["simulator"] == "gazebo"
    assert saved["poses"]["pineapple"][2] > 0.18, "it lies on the shelf"
    (row,) = Session(folder).database.rows()
    bag = read_bag(folder / row.bag)
    for topic, period_s in (("/joint_states", 0.02), ("/camera/wrist/color/image_raw/compressed", 0.5)):
        stamps_s = [row.attempt.start_stamp_s, *(stamp for stamp, _ in bag[topic]), row.attempt.end_stamp_s]
        assert np.diff(stamps_s).max() < 1.01 * period_s
