"""Small made-up demos, tasks and attempts."""

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.demos.demo import Demo, write_demo
from play_core.demos.task import Task, write_task
from play_core.demos.trajectory import Trajectory
from play_core.demos.waypoints import find_waypoints
from play_core.facts import Fact
from play_core.files import merged
from play_core.geometry.camera import Camera
from play_core.geometry.poses import make_pose
from play_core.play.attempt import Attempt, Result
from play_core.sensing import ArmState, Observation, View
from play_core.settings import Settings, load_settings

RATE_HZ = 15
OPEN_M, HELD_M = 0.08, 0.04
DOWN = Rotation.from_euler("x", np.pi)
HOME, PICK, PLACE = np.array([[0.3, 0.0, 0.45], [0.5, -0.15, 0.03], [0.45, 0.2, 0.03]])
UP = np.array([0.0, 0.0, 0.2])


def through(*stops):
    """A trajectory through (seconds to get there, position, gripper width), the hand pointing down."""
    corners_s = np.cumsum([stop[0] for stop in stops])
    times_s = np.arange(round(corners_s[-1] * RATE_HZ) + 1) / RATE_HZ
    columns = np.array([[*position, width] for _, position, width in stops])
    table = np.column_stack([np.interp(times_s, corners_s, column) for column in columns.T])
    return Trajectory(times_s, make_pose(table[:, :3], DOWN), table[:, 3])


def pick_and_place(pick=PICK, place=PLACE, via=None):
    carry = (
        [(1, pick + UP, HELD_M), (2, place + UP, HELD_M)]
        if via is None
        else [(2, stop, HELD_M) for stop in via]
    )
    return through(
        (0, HOME, OPEN_M), (2, pick + UP, OPEN_M), (1, pick, OPEN_M), (0.4, pick, HELD_M),
        *carry,
        (1, place, HELD_M), (0.4, place, OPEN_M), (1, place + UP, OPEN_M), (2, HOME, OPEN_M),
    )  # fmt: skip


def observation(stamp_s=0.0, cameras=("left", "right")):
    rng, views = np.random.default_rng(0), {}
    for number, name in enumerate(cameras):
        pose = make_pose([0.5, 0.2 * number, 0.8], DOWN)
        camera = Camera(64, 48, np.array([[60, 0, 31.5], [0, 60, 23.5], [0, 0, 1.0]]), pose)
        rgb = np.repeat(np.repeat(rng.integers(0, 256, (3, 4, 3), np.uint8), 16, axis=0), 16, axis=1)
        depth_m = np.full((48, 64), 0.8, np.float32)
        depth_m[0, 0] = np.nan
        views[name] = View(camera, rgb, depth_m)
    return Observation(views, stamp_s)


def arm_state(stamp_s=0.0, positions_rad=(0, -0.78, 0, -2.35, 0, 1.57, 0.78)):
    return ArmState(
        stamp_s, np.array(positions_rad), np.full(7, 0.1), np.arange(7.0), OPEN_M, make_pose(HOME, DOWN), 1.5
    )


def demo(folder, trajectory=None):
    trajectory = trajectory or pick_and_place()
    return Demo(folder, trajectory, find_waypoints(trajectory))


def task(name, needs, gives, demos=("a",)):
    return Task(name, f"Do {name}.", facts(needs), facts(gives), dict.fromkeys(demos))


def settings_with(**changes):
    return Settings.model_validate(merged(load_settings().model_dump(), changes))


def facts(text):
    """From `bowl table, fruit bowl`."""
    return tuple(Fact(*pair.split()) for pair in text.split(",") if pair)


def write_tasks(folder):
    """One task, `shelve`, with one demo. Returns the demo's folder."""
    write_task(folder / "shelve", "Shelve the cup.", facts("cup table"), facts("cup shelf"))
    write_demo(folder / "shelve/demos/demo_0", observation(), pick_and_place(), observation())
    return folder / "shelve/demos/demo_0"


def attempt(task="shelve", demo="a", result=Result.SUCCESS, number=1):
    return Attempt(f"{number:08x}" * 4, number, task, task, demo, result, "because", 0.0, 9.0, 12.0, 5.0)


HOUSEHOLD = {
    one.name: one
    for one in (
        task("bowl_up", "bowl table", "bowl shelf"),
        task("bowl_down", "bowl shelf", "bowl table"),
        task("fruit_up", "fruit table", "fruit shelf"),
        task("fruit_down", "fruit shelf", "fruit table"),
        task("fruit_in", "fruit table, bowl table", "fruit bowl"),
        task("fruit_out", "fruit bowl, bowl table", "fruit table"),
    )
}
