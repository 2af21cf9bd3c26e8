"""The `arm` section of a `ros2_control` rig. `config/rigs/ros2_control.yaml` explains each field."""

from typing import Any

from pydantic import Field, field_validator

from play_core.files import Section
from play_core.fingers import Travel
from play_rigs.hardware.ros_name import RosName


class RosArmSettings(Section):
    trajectory_action: RosName
    gripper_action: RosName
    joint_state_topics: tuple[RosName, ...] = Field(min_length=1)
    wrench_topic: RosName
    recovery_service: RosName | None

    joint_names: tuple[str, ...] | None
    gripper_joint: str | None
    gripper_travel: Travel | None
    gripper_commands: tuple[float, float] | None

    lead_s: float = Field(ge=0.01, le=0.3)
    stale_s: float = Field(ge=0.02, le=5)
    max_clock_offset_s: float = Field(gt=0, le=5)
    answer_timeout_s: float = Field(ge=0.2, le=60)
    grip_timeout_s: float = Field(gt=0, le=120)
    connect_timeout_s: float = Field(gt=0, le=600)

    @property
    def senses_force(self) -> bool:
        return self.wrench_topic.lower() != "/none"

    @field_validator("joint_state_topics", mode="before")
    @classmethod
    def _one_is_a_list(cls, topics: Any) -> Any:
        return [topics] if isinstance(topics, str) else topics

    @field_validator("wrench_topic", mode="before")
    @classmethod
    def _is_not_left_empty(cls, topic: Any) -> Any:
        if not topic:
            raise ValueError("is empty; give a WrenchStamped topic, or `none` to play with no force limit")
        return topic

    @field_validator("joint_names")
    @classmethod
    def _are_distinct(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names is not None and len(set(names)) < len(names):
            raise ValueError("names a joint twice; give each of the arm's joints once")
        return names

    @field_validator("gripper_commands")
    @classmethod
    def _differ(cls, commands: tuple[float, float] | None) -> tuple[float, float] | None:
        if commands is not None and commands[0] == commands[1]:
            raise ValueError("are equal; give the position for closed, and then the one for open")
        return commands
