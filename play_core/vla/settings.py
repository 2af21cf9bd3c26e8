"""The `vla` section of the settings. `config/play.yaml` explains each one."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from play_core.files import Section
from play_core.vlm.settings import KeyVariable, server_address


class VlaSettings(Section):
    url: Annotated[str, AfterValidator(server_address("ws", "ws://127.0.0.1:8000"))] | None
    key_variable: KeyVariable | None
    share: float = Field(ge=0, le=1)
    cameras: dict[str, str | None]
    image_px: int = Field(ge=16, le=2048)
    actions: Literal["joint_velocity", "joint_position"]
    step_rad: float = Field(gt=0, le=0.2)
    rate_hz: float = Field(ge=1, le=100)
    horizon: PositiveInt
    most_steps: PositiveInt
    deadline_s: PositiveFloat

    @property
    def pictures(self) -> dict[str, str]:
        """The camera for each key. A user's null takes a default key out."""
        return {key: camera for key, camera in self.cameras.items() if camera}
