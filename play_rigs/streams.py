"""How a rig's listeners hear from it."""

from typing import Self

from pydantic import Field

from play_core.files import Section
from play_core.settings import RecordingSettings


class Streams(Section):
    """How often listeners hear from the rig, in rig time, and the size of the pictures that they get."""

    state_rate_hz: float = Field(default=50.0, gt=0, le=250)
    frame_rate_hz: float = Field(default=10.0, gt=0, le=250)
    width: int = Field(default=320, ge=16, le=4096)
    height: int = Field(default=240, ge=16, le=4096)
    has_depth: bool = False

    @classmethod
    def of(cls, recording: RecordingSettings) -> Self:
        return cls(
            **recording.model_dump(include=set(cls.model_fields)), has_depth=recording.depth == "stream"
        )
