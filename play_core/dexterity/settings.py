"""The `dexterous` section of the settings. `config/play.yaml` explains each one."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from play_core.files import Section


class DexterousSettings(Section):
    hand: str
    pose_noise_m: float = Field(ge=0, le=0.02)
    pose_noise_rad: float = Field(ge=0, le=0.3)
    pose_bias_m: float = Field(ge=0, le=0.02)
    objects: Literal["varied", "one"]
    goals: Literal["varied", "one"]
    tolerance_m: float = Field(gt=0, le=0.05)
    clearance_m: float = Field(gt=0, le=0.01)
    spread: float = Field(ge=0, le=2)
    play_steps: PositiveInt
    assemble_steps: NonNegativeInt
    environments: int = Field(ge=1, le=4096)
    width: int = Field(ge=8, le=2048)
    learning_rate: PositiveFloat
