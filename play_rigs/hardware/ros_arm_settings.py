"""The `arm` section of a `ros2_control` rig. `config/rigs/ros2_control.yaml` explains each field."""

from pydantic import Field

from play_core.files import Section


class RosArmSettings(Section):
    trajectory_action: str = Field(min_length=1)
