"""The `supervision` section of a real rig. `config/hardware.yaml` explains each field."""

from pydantic import Field, PositiveFloat, PositiveInt

from play_core.files import Section


class Supervision(Section):
    watchdog_s: float = Field(ge=0.15, le=10)
    start_offset_rad: float = Field(gt=0, le=0.03)
    guided_rad: PositiveFloat
    reflexes: PositiveInt
    reflex_window_s: PositiveFloat
    await_enable_s: PositiveFloat
    check_calibration: bool
