"""`annotate`: has a VLM pick keyframes and anchor pixels in demos."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from play_core.demos.demo import FINAL_FOLDER, Demo, read_demo, read_demos
from play_core.demos.keyframes import KEYFRAMES_FILE, write_keyframes
from play_core.demos.task import TASK_FILE, TaskFile
from play_core.drawing import draw_path, marked
from play_core.errors import PlayError
from play_core.files import load_yaml
from play_core.settings import load_settings
from play_core.store.queries import QueryLog
from play_core.vlm.annotation import annotate
from play_core.vlm.model import Model, check_ready
from play_nodes.terminal import say

# Hidden, so that it is not taken for a demo.
_RECORDS = ".annotation"


def run(options: argparse.Namespace) -> int:
    settings, demos = load_settings(options.config).vlm, read_demos(options.demos, needs_waypoint=False)
    check_ready(settings)
    (records := options.demos / _RECORDS).mkdir(exist_ok=True)
    (log := QueryLog(records / "queries.sqlite")).create()
    model, failed = Model(settings, log), []
    for demo in demos:
        if (demo.folder / KEYFRAMES_FILE).exists():
            print(f"{demo.name}: has {KEYFRAMES_FILE} already; delete it to ask again")
            continue
        final = demo.final() if (demo.folder / FINAL_FOLDER).is_dir() else None
        try:
            keyframes = annotate(model, demo, _instruction(demo), final)
        except ValueError as error:
            say(f"{demo.name}: {error}")
            failed.append(demo.name)
            continue
        write_keyframes(demo.folder, keyframes, settings.model_name)
        _draw(read_demo(demo.folder), picture := records / f"{demo.name}.png")
        picks = ", ".join(f"{one.thing} at {one.time:.1f} s" for one in keyframes)
        print(f"{demo.name}: {picks}; check {picture}")
    if failed:
        raise PlayError(f"the model gave no usable answer for {', '.join(failed)}; those are unchanged")
    return 0


def _instruction(demo: Demo) -> str:
    path = demo.folder.absolute().parent.parent / TASK_FILE
    return load_yaml(TaskFile, path).instruction if path.is_file() else ""


def _draw(demo: Demo, path: Path) -> None:
    views, poses = demo.first(), demo.trajectory.base_from_tcp
    for number, keyframe in enumerate(demo.keyframes, 1):
        views = marked(views, keyframe.camera, np.array(keyframe.pixel), str(number))
    Image.fromarray(draw_path(views, poses, poses[[demo.row_of(one) for one in demo.keyframes]])).save(path)
