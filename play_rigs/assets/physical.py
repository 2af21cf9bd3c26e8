"""Friction and inertia that a scene file leaves out."""

import numpy as np

from play_core.geometry.poses import Array
from play_rigs.scene import Thing

PAD_FRICTION = 1.0
SOLE_STIFFNESS_N_M = 3300.0


def moments_kg_m2(thing: Thing) -> Array:
    """About its own axes: between a box's and an ellipsoid's."""
    squares_m2 = np.square(thing.size_m)
    return np.asarray(thing.mass_kg * (squares_m2.sum() - squares_m2) / 14)
