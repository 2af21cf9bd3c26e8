"""Tries a new demo out as play will use it: against the gate, and slowly on the arm."""

import numpy as np

from play_core.demos.demo import Demo
from play_core.errors import MotionRefused, NoFeasibleDemo
from play_core.motion.arm import GatedArm
from play_core.motion.chunk import Chunk
from play_core.motion.gate import Gate
from play_core.motion.kinematics import Kinematics
from play_core.motion.settings import SafetySettings
from play_core.policy import Option, Proposal
from play_core.sensing import ArmState, Observation

_SLOW = {"velocity_share": 0.2, "max_speed_m_s": 0.1, "park_speed_m_s": 0.1, "near_speed_m_s": 0.05}
# Close enough for the cameras to see the arm as play will have it, and for a chunk to start from there.
_AT_HOME_RAD = 0.03
_OPEN_SHARE = 0.95


def slowed(safety: SafetySettings) -> SafetySettings:
    return safety.model_copy(update={name: min(getattr(safety, name), most) for name, most in _SLOW.items()})


def is_open(state: ArmState, kinematics: Kinematics) -> bool:
    return state.gripper_width_m >= _OPEN_SHARE * kinematics.max_opening_m


def is_parked(state: ArmState, kinematics: Kinematics) -> bool:
    at_home = np.abs(state.positions_rad - kinematics.home_rad).max() <= _AT_HOME_RAD
    return bool(at_home) and is_open(state, kinematics)


def gate_fault(demo: Demo, kinematics: Kinematics, safety: SafetySettings) -> str | None:
    """Why the gate would refuse the demo in its own first views, which must show the arm parked."""
    gate, trajectory = Gate(kinematics, safety), demo.trajectory
    empty = gate.scenes.resting(None, kinematics.max_opening_m)
    scene = gate.scenes.observed(empty, demo.first(), kinematics.home_rad)
    grasping = demo.is_grasping(np.arange(len(trajectory.times_s)))
    try:
        gate.plan(Chunk(trajectory.times_s, trajectory.base_from_tcp, grasping), kinematics.home_rad, scene)
    except MotionRefused as refusal:
        return str(refusal)
    return None


def first_accepted(arm: GatedArm, proposal: Proposal, scene: Observation) -> Option:
    """The motion that play would run in this scene. Moves nothing. Raises NoFeasibleDemo."""
    arm.set_scene(scene)
    reasons = list(proposal.rejections.values())
    for option in proposal.options:
        try:
            arm.check(option.chunk)
        except MotionRefused as refusal:
            reasons.append(f"the gate refuses it: {refusal}")
        else:
            return option
    raise NoFeasibleDemo(reasons[0])
