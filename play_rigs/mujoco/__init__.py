"""The embedded simulator: MuJoCo physics and headless rendering."""

import os

# MuJoCo reads this on import, and by default would look for a display.
os.environ.setdefault("MUJOCO_GL", "egl")
