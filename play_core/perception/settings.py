"""The `perception` section of the settings. `config/play.yaml` explains each one."""

from typing import Annotated, Literal, Self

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
    least_kinship: Annotated[float, Field(ge=0, le=1)]
    most_fit_error_m: PositiveFloat
    grounding_demos: PositiveInt

    @property
    def recipe_backbone(self) -> str:
        """What the recipe finds waypoints with."""
        return self.paper_backbone if self.recipe == "paper" else self.backbone

    def with_backbone(self, name: str | None) -> Self:
        """With another backbone for the recipe in use, if one is named."""
        field = "paper_backbone" if self.recipe == "paper" else "backbone"
        return self if name is None else self.model_copy(update={field: name})
