"""The `perception` section of the settings. `config/play.yaml` explains each one."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from play_core.files import Section

Recipe = Literal["regions", "paper"]


class PerceptionSettings(Section):
    recipe: Recipe
    backbone: str
    paper_backbone: str
    device: str
    moving_cameras: tuple[str, ...]
    reach_m: PositiveFloat
    hand_radius_m: PositiveFloat
    least_likeness: Annotated[float, Field(ge=0, le=1)]
    most_fit_error_m: PositiveFloat
    grounding_demos: PositiveInt
