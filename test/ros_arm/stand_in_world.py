"""A stand-in in a process of its own, and what tests may do to it."""

import os
import select
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager

import numpy as np
import yaml

from play_core.files import merged, read_yaml
from play_nodes.graph import stop_with_launcher
from play_nodes.stand_in.door import call
from play_rigs.rig_file import load_real_rig

PATIENCE_S = 120


def until(condition, what="the condition"):
    """The first true value of `condition()`."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


class StandIn:
    """`rig_file` is its rig's file, and `rig` that file read. Each hook has taken effect when it returns."""

    def __init__(self, folder, process):
        self.folder, self.process, self.rig_file = folder, process, folder / "rig.yaml"
        self.rig = load_real_rig(self.rig_file)

    def rig_file_with(self, name="changed", **changes):
        """A rig's file beside the real one, with those sections laid over it."""
        path = self.folder / f"{name}.yaml"
        path.write_text(yaml.safe_dump(merged(read_yaml(self.rig_file), changes)))
        return path

    def hook(self, hook, **arguments):
        """Any method of `play_nodes.stand_in.hooks.Hooks`."""
        with call(self.folder, hook, **arguments) as answer:
            return answer.value

    def reset(self, layout=None, seed=0):
        """As new: at home, open, with no faults or counts, and things at those poses, such as `LAYOUT`."""
        self.hook("reset", poses={name: pose.tolist() for name, pose in (layout or {}).items()}, seed=seed)
        return self

    def tidy(self, task=None):
        """Lay things out so that the task can be done."""
        self.hook("tidy", task=task)

    def demonstrate(self, task):
        """A person guides the arm through the task. Returns when they have let go."""
        with call(self.folder, "demonstrate", task=task) as act:
            act.wait()

    def board(self, camera, rest_s=3.0):
        """A context manager, inside which a person shows the board to that camera, pose after pose."""
        return call(self.folder, "board", camera=camera, rest_s=rest_s)

    def push(self, offsets_rad):
        """A person moves the joints by that much. Returns when they have let go."""
        with call(self.folder, "push", offsets_rad=np.broadcast_to(offsets_rad, 7).tolist()) as act:
            act.wait()

    def press(self, force_n):
        """Add to the wrench from now on."""
        self.hook("press", force_n=force_n)

    def reflex(self, after_s=0.0):
        """Abort the running motion, or else the next, once it is that old. Goals then need a recovery."""
        self.hook("reflex", after_s=after_s)

    def controller(self, state):
        """One of gone, inactive, deaf (to new goals only) and active."""
        self.hook("controller", state=state)

    def joints(self, health):
        """One of silent, frozen (old positions with new stamps) and live."""
        self.hook("joints", health=health)

    def camera(self, name, health):
        """One of silent, frozen (an old picture with new stamps) and live."""
        self.hook("camera", name=name, health=health)

    def skew(self, seconds):
        """Put the arm's clock that far ahead."""
        self.hook("skew", seconds=seconds)

    def holds(self, thing, place):
        """The referee's answer."""
        return self.hook("holds", thing=thing, place=place)

    def positions_rad(self):
        return np.array(self.hook("truth")["positions_rad"])

    def is_moving(self):
        """Whether the controller is following a goal."""
        return self.hook("truth")["is_moving"]

    def counts(self):
        """Of `goals`, `cancelled`, `reflexes` and `violations`, and of rejections by their kind."""
        return Counter(self.hook("counts"))

    def violations(self):
        """Goals that broke a position, velocity or acceleration limit, or began away from the arm."""
        return self.counts()["violations"]


@contextmanager
def stand_in(folder, *arguments):
    """Start `robot-play stand-in --out FOLDER ARGUMENTS`. That takes seconds: share one, and `reset` it."""
    command = [sys.executable, "-m", "play_cli", "stand-in", "--out", str(folder), *arguments]
    variables = {name: value for name, value in os.environ.items() if name != "ROS_DOMAIN_ID"}
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=variables, preexec_fn=stop_with_launcher)  # noqa: PLW1509
    with closing(process.stdout):
        try:
            assert select.select([process.stdout], [], [], PATIENCE_S)[0], "the stand-in did not start"
            assert process.stdout.readline(), "the stand-in ended at once"
            yield StandIn(folder, process)
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
