"""Checks of a simulated rig."""

from collections.abc import Iterator
from functools import cache

from play_cli.doctor.cameras import calibration_findings
from play_cli.doctor.findings import CannotCheck, Check, Finding, not_checked, ok, warning
from play_core.errors import PlayError
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState, Observation
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.robot import Robot
from play_rigs.scene import Scene

_OTHER_RENDERER = "install Mesa's EGL, or set MUJOCO_GL to osmesa"


def simulator_checks(
    rig: SimulatedRigFile, scene: Scene, robot: Robot, kinematics: Kinematics
) -> list[Check]:
    """Both simulators take their cameras from the scene, and MuJoCo records the scripted demos of both."""

    @cache
    def look() -> tuple[Observation, ArmState]:
        from play_rigs.mujoco.rig import MujocoRig

        with MujocoRig(scene, robot) as simulator:
            return simulator.observe(), simulator.state()

    def renderer() -> Iterator[Finding]:
        yield ok(f"MuJoCo draws {', '.join(look()[0].views)}")

    def calibration() -> Iterator[Finding]:
        try:
            observation, state = look()
        except PlayError:
            raise CannotCheck("nothing can be drawn") from None
        on_hand = [name for name, camera in scene.cameras.items() if camera.mount == "tcp"]
        yield from calibration_findings(observation, kinematics, state, on_hand)

    return [
        Check("renderer", renderer, if_stuck=_OTHER_RENDERER),
        Check("gazebo", lambda: [gazebo(is_needed=rig.kind == "gazebo")], deadline_s=180),
        Check("calibration", calibration, after=("renderer",)),
        Check(
            "devices", lambda: [not_checked(f"{rig.kind} is a simulator; give your robot's file as --rig")]
        ),
    ]


def gazebo(is_needed: bool) -> Finding:
    from play_rigs.gazebo.install import find_gazebo

    if found := find_gazebo():
        return ok(f"{found.release}, through {found.python}")
    absent = "none is installed; the first play with `--rig gazebo` downloads one"
    return warning(absent) if is_needed else not_checked(absent)
