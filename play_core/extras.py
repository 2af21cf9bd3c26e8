"""The optional parts of an installation, and how to tell a user that one is missing."""

from importlib.metadata import distributions
from importlib.util import find_spec

from play_core.errors import BadInput

EXTRAS = {
    "franka": ("pylibfranka",),
    "gazebo": ("rattler",),
    "learn": ("accelerate", "diffusers", "gymnasium", "stable_baselines3"),
    "ray": ("ray",),
    "realsense": ("pyrealsense2",),
    "ros": ("rclpy",),
    "view": ("rerun",),
    "vlm": ("google.genai", "openai"),
}
"""The modules that each extra of `pyproject.toml` brings."""


def install_command(extra: str) -> str:
    """Unless pip has installed the project, it would look for that name on PyPI."""
    if any(own.metadata.get_all("Provides-Extra") for own in distributions(name="robot_play")):
        return f"`pip install 'robot_play[{extra}]'`"
    return f"`pip install '.[{extra}]'` in the checkout"


def advice_for(module: str) -> str | None:
    """What to do about a module that is missing, if an extra brings it."""
    for extra, modules in EXTRAS.items():
        if any(f"{module}.".startswith(f"{one}.") for one in modules):
            other_way = "source ROS 2, or " if extra == "ros" else ""
            return f"{module} is not installed; {other_way}run {install_command(extra)}"
    return None


def require(user: str, *modules: str) -> None:
    """Raises BadInput, which begins with the flag or setting that is their `user`. It imports none."""
    for module in modules:
        try:
            is_installed = bool(find_spec(module))
        except ModuleNotFoundError:
            is_installed = False
        if not is_installed:
            raise BadInput(f"{user}: {advice_for(module)}")
