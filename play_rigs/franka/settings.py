"""The `arm` section of a `franka` rig. config/rigs/franka.yaml has the defaults."""

import re
from typing import Annotated

from pydantic import Field, PositiveFloat, field_validator

from play_core.files import Section

_Stiffness = Annotated[float, Field(gt=0, le=14250)]
_Three = Annotated[tuple[PositiveFloat, ...], Field(min_length=3, max_length=3)]


class Load(Section):
    mass_kg: float = Field(ge=0, le=3)
    centre_m: tuple[Annotated[float, Field(ge=-1, le=1)], ...] = Field(min_length=3, max_length=3)
    inertia_kg_m2: _Three


class FrankaSettings(Section):
    address: str
    python: str | None
    require_real_time: bool
    collision_torques_nm: tuple[PositiveFloat, ...] = Field(min_length=7, max_length=7)
    collision_forces_n: _Three
    collision_moments_nm: _Three
    joint_stiffness_nm_rad: tuple[_Stiffness, ...] = Field(min_length=7, max_length=7)
    load: Load
    hand_speed_m_s: float = Field(ge=0.01, le=0.1)

    @field_validator("address")
    @classmethod
    def _check_address(cls, address: str) -> str:
        address = address.strip()
        if not re.fullmatch(r"\w[\w.-]*", address, re.ASCII):
            raise ValueError(f"give the robot's host name or IPv4 address alone, not {address!r:.60}")
        return address
