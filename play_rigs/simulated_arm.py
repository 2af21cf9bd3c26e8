"""How the arm is driven and what it senses, in every simulator."""

from typing import Any

import numpy as np

from play_core.geometry.poses import Array, make_pose

STIFFNESS_NM_RAD = (3000.0, 2000.0)
"""At the first and the last joint, as in a Franka's default joint impedance."""
DAMPING_S = 0.03
ROTOR_KG_M2 = 0.1
"""The inertia of a geared motor, which URDF cannot express."""
FINGER_SPEED_M_S = 0.05
OPENING_FORCE_N = 20.0
TORQUE_NOISE_NM = 0.01
FORCE_FILTER_S = 0.01


def contact_force_n(jacobian: Array, outside_nm: Array) -> float:
    """From the wrench at the fingertips that best explains the unmodelled torques."""
    wrench = np.linalg.lstsq(jacobian.T, outside_nm, rcond=0.01)[0]
    return float(np.linalg.norm(wrench[:3]))


def pose_of(frame: Any) -> Array:
    """Of a body, a geom or a site of MuJoCo's data, in its world."""
    pose = make_pose(frame.xpos)
    pose[:3, :3] = frame.xmat.reshape(3, 3)
    return pose
