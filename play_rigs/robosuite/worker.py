"""One robosuite task, stepped on request. Runs in robosuite's environment."""

import json
import os
import sys
from typing import Any

import mujoco
import numpy as np

from play_core.errors import PlayError
from play_core.geometry.poses import Array, invert
from play_rigs.robosuite.wire import CONTROL_HZ
from play_rigs.simulated_arm import FORCE_FILTER_S, contact_force_n, pose_of

_OWN_CONTROL_HZ = 20
_NATURAL_RAD_S = 40.0
_SETTLING_S = 0.6
_OPEN, _CLOSE = -1.0, 1.0
# Each pad stands half a millimetre proud of its finger's zero.
_PADS_M = 0.001
# Friction stops empty fingers a millimetre apart, which a gripper that has been homed reports as zero.
_SHUT_M = 0.0015
# robosuite's grip site has the fingers opening along x.
_SITE_FROM_TCP = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


class Worker:
    """Each `on_NAME` answers the request of that name. Poses are in the robot's base frame."""

    def __init__(self, environment: str, home_rad: list[float]) -> None:
        import robosuite

        from play_rigs.robosuite.optics import Optics

        controller = robosuite.load_composite_controller_config(robot="Panda")
        controller["body_parts"]["right"] = {
            **robosuite.load_part_controller_config(default_controller="JOINT_POSITION"),
            "input_type": "absolute",
            "kp": _NATURAL_RAD_S**2,
            "damping_ratio": 1,
            "gripper": {"type": "GRIP"},
        }
        self._env = env = robosuite.make(
            environment,
            robots="Panda",
            controller_configs=controller,
            control_freq=CONTROL_HZ,
            initialization_noise=None,
            ignore_done=True,
            hard_reset=False,
            has_offscreen_renderer=False,
            use_camera_obs=False,
            use_object_obs=False,
        )
        for name in env.enabled_observables:
            env.modify_observable(name, "enabled", False)
        self._robot = robot = env.robots[0]
        robot.init_qpos = self._home_rad = np.array(home_rad)
        self._model, self._data = model, data = env.sim.model._model, env.sim.data._data
        self._arm = [model.joint(name).dofadr[0] for name in robot.robot_joints]
        self._fingers = [model.joint(name).dofadr[0] for name in robot.gripper["right"].joints]
        base = data.body("robot0_link0")
        self._base_from_world = invert(pose_of(base))
        self._optics = Optics(env.sim, invert(self._base_from_world))
        self._outside_nm = np.zeros(len(self._arm))

    @property
    def horizon_s(self) -> float:
        return float(self._env.horizon / _OWN_CONTROL_HZ)

    def on_reset(self, seed: list[int]) -> dict[str, Any]:
        """Have the task's own sampler place the objects, and wait while they drop and the fingers open."""
        # The samplers hold this very generator.
        self._env.rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        self._env.reset()
        self._outside_nm[:] = 0
        still = np.zeros((round(_SETTLING_S * CONTROL_HZ), len(self._arm)))
        return self.on_step(self._home_rad + still, still, still, grasping=False)

    def on_step(
        self, positions_rad: Array, velocities_rad_s: Array, accelerations_rad_s2: Array, grasping: bool
    ) -> dict[str, Any]:
        """Take a control step for each row of targets."""
        env = self._env
        # The controller takes positions alone, so the goal leads by what it would otherwise lag.
        goals_rad = (
            np.array(positions_rad)
            + np.array(velocities_rad_s) * 2 / _NATURAL_RAD_S
            + np.array(accelerations_rad_s2) / _NATURAL_RAD_S**2
        )
        for goal_rad in goals_rad:
            # Each command moves the fingers' target a notch. At robosuite's own rate they keep their speed.
            is_due = env.timestep * _OWN_CONTROL_HZ % CONTROL_HZ < _OWN_CONTROL_HZ
            env.step(np.append(goal_rad, is_due * (_CLOSE if grasping else _OPEN)))
            outside_nm = self._data.qfrc_constraint[self._arm]
            self._outside_nm += (outside_nm - self._outside_nm) / (FORCE_FILTER_S * CONTROL_HZ)
        if self._data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:
            raise PlayError("the simulation became unstable")
        # A step leaves the poses as they were before it.
        mujoco.mj_step1(self._model, self._data)
        return self._state()

    def on_observe(self) -> dict[str, Any]:
        return self._optics.views()

    def on_truth(self, bodies: list[str]) -> list[Any]:
        poses = [pose_of(self._data.body(name)) for name in bodies]
        return list((self._base_from_world @ poses).tolist())

    def on_succeeded(self) -> bool:
        return bool(self._env._check_success())

    def _state(self) -> dict[str, Any]:
        model, data = self._model, self._data
        site = data.site(self._robot.eef_site_id["right"])
        jacobian = np.empty((6, model.nv))
        mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], site.id)
        width_m = float(data.qpos[self._fingers] @ (1, -1) - _PADS_M)
        return {
            "positions_rad": data.qpos[self._arm].tolist(),
            "velocities_rad_s": data.qvel[self._arm].tolist(),
            "torques_nm": data.qfrc_actuator[self._arm].tolist(),
            "gripper_width_m": width_m if width_m > _SHUT_M else 0.0,
            "base_from_tcp": (self._base_from_world @ pose_of(site) @ _SITE_FROM_TCP).tolist(),
            "contact_force_n": contact_force_n(jacobian[:, self._arm], self._outside_nm),
        }


def main() -> None:
    # robosuite and MuJoCo print to stdout.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    worker = Worker(**json.loads(sys.stdin.readline()))
    print(json.dumps({"horizon_s": worker.horizon_s}), file=answers, flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(worker, f"on_{request.pop('do')}")(**request)), file=answers, flush=True)


if __name__ == "__main__":
    main()
