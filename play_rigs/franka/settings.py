"""The `arm` section of a `franka` rig. `config/rigs/franka.yaml` explains each field."""

from pydantic import Field

from play_core.files import Section


class FrankaSettings(Section):
    address: str = Field(min_length=1)
