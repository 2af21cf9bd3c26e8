"""Episodes with no simulator: a square that follows the hand, and a block on a table."""

import json
from contextlib import closing

import numpy as np
from builders import PICK

from play_core.geometry.camera import Camera
from play_core.geometry.poses import make_pose
from play_core.perception.anchors import Thing
from play_core.perception.cloud import Cloud
from play_core.sensing import Observation, View
from play_core.video import VideoWriter
from play_learn.world_model.start import Start

DOWN = np.diag([1.0, -1.0, -1.0, 1.0])


def write_episode(folder, seed=0, frames=20, cameras=("0", "1"), fps=5, size=7):
    """In Ctrl-World's form. The hand jumps about, and a white square with it."""
    folder.mkdir(parents=True)
    states = np.zeros((frames, size))
    states[:, :4] = 0.4, 0.0, 0.4, np.pi
    states[1:, 1] = 0.1 * np.random.default_rng(seed).integers(-1, 2, frames - 1)
    (folder / "annotation.json").write_text(json.dumps({"texts": ["wander"], "states": states.tolist()}))
    for name in cameras:
        with closing(VideoWriter(folder / f"{name}.mp4", (48, 32), fps)) as video:
            for column in (16 + 160 * states[:, 1]).round().astype(int):
                rgb = np.full((32, 48, 3), 60, np.uint8)
                rgb[8:24, column : column + 16] = 240
                video.write(rgb)
    return folder


def block(at_m=PICK):
    points_m = np.mgrid[-5:6, -5:6, -5:6].reshape(3, -1).T * 0.004 + at_m
    return Thing(Cloud(points_m, 0 * points_m, 0 * points_m), points_m)


def start_with(things, hand):
    """Seen from straight above: a grey table, and each thing's top in red."""
    camera = Camera(
        160, 160, np.array([[160, 0, 79.5], [0, 160, 79.5], [0, 0, 1]]), make_pose((0.5, 0, 1)) @ DOWN
    )
    rgb, depth_m = np.full((160, 160, 3), 100, np.uint8), np.ones((160, 160), np.float32)
    for thing in things.values():
        points_m = thing.shape.points_m
        _, pixels, own_m = camera.look_up(points_m[points_m[:, 2] == points_m[:, 2].max()])
        rgb[pixels], depth_m[pixels] = (250, 0, 0), own_m
    return Start.of(Observation({"top": View(camera, rgb, depth_m)}), things, hand, (), {"top": rgb})
