"""A simulated FR3 on loopback, and paths to send it."""

import time
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from play_core.files import merged, read_yaml
from play_core.resources import share_dir
from play_rigs.franka.link import FrankaLink
from play_rigs.franka.settings import FrankaSettings
from play_rigs.franka.sim.launcher import FrankaSim
from play_rigs.hardware.link import Mode
from play_rigs.robot import load_robot

FR3 = load_robot("fr3")
HOME_RAD = np.array(FR3.home_rad)
PATIENCE_S = 120


@contextmanager
def simulated_franka(things=None):
    """A `FrankaSim`, whose `arm` is a rig file's section. Its clock waits for the driver."""
    with FrankaSim(FR3.home_rad, things) as sim:
        yield sim


def arm_settings(section, **changes):
    defaults = read_yaml(share_dir() / "config" / "rigs" / "franka.yaml")["arm"]
    return FrankaSettings.model_validate(merged(defaults, section | changes))


def open_link(sim, watchdog_s=PATIENCE_S, robot=FR3, **changes):
    return FrankaLink(arm_settings(sim.arm, **changes), robot, watchdog_s)


def swing(change_rad, seconds, start_rad=HOME_RAD):
    """From rest to rest, with the peak speed, twice the mean, half-way."""
    share = np.linspace(0, 1, round(seconds * 100) + 1)[:, None]
    return start_rad + (share - np.sin(2 * np.pi * share) / (2 * np.pi)) * np.asarray(change_rad)


def until(link, condition):
    """The first reading that meets the condition."""
    until_s = time.monotonic() + PATIENCE_S
    while not condition(reading := link.read()):
        assert time.monotonic() < until_s, f"still waiting, at {reading}"
        time.sleep(0.002)
    return reading


def stopped(link):
    return until(link, lambda reading: reading.mode is not Mode.MOVING)


@dataclass
class ContractWorld:
    """`arm` is a rig file's section, and `observe` shows the simulator to the household cameras."""

    sim: FrankaSim
    _renderer: object

    @property
    def arm(self):
        return self.sim.arm

    def reset(self):
        """At home, with the fingers open and the object at `GRASP`."""
        self.sim.order("reset")

    def observe(self):
        from dataclasses import replace

        from motion.motion_world import ROBOT

        from play_rigs.mujoco.model import body_name

        stamp_s, truth, data = time.time(), self.sim.order("truth"), self._renderer._data
        for name, position in zip(ROBOT.joint_names, truth["positions_rad"], strict=True):
            data.joint(name).qpos = position
        for name in ROBOT.finger_joint_names:
            data.joint(name).qpos = truth["width_m"] / 2
        for name, pose in truth["things"].items():
            data.joint(body_name(name)).qpos = pose
        self._renderer._servo.refresh()
        return replace(self._renderer.observe(), stamp_s=stamp_s)


@contextmanager
def contract_world():
    """The FR3 faces the table of `rig_world`. Only the table and the object at `GRASP` can be touched."""
    from rigs.rig_world import LAYOUT, ROBOT, SCENE

    from play_rigs.assets.solids import solid_of
    from play_rigs.mujoco.rig import MujocoRig

    thing = SCENE.things["pineapple"]
    hulls_m = [piece.points_m.tolist() for piece in solid_of(thing).pieces]
    things = {
        "pineapple": {
            "position_m": LAYOUT["pineapple"][:3, 3].tolist(),
            "mass_kg": thing.mass_kg,
            "centre_m": list(solid_of(thing).centre_m),
            "hulls_m": hulls_m,
        }
    }
    with simulated_franka(things) as sim, MujocoRig(SCENE, ROBOT) as renderer:
        renderer.arrange(LAYOUT)
        yield ContractWorld(sim, renderer)
