"""What a world model's checkpoint says about itself."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from play_core.demos.task import TaskFile
from play_core.files import Section
from play_core.settings import WorldSettings

STEPS = {"dynamics": "dynamics_steps", "sketch": "sketch_steps", "video": "steps"}
"""The parts, in the order of their training, each with its setting."""
_SHAPE = ("base", "rate_hz", "width", "history", "horizon", "latent_channels", "channels")


class Card(Section):
    """Attributes:
    size: Of each camera's picture.
    latent: The channels, height and width of one frame, with the cameras one below another.
    things: Those that the dynamics follows, and `tasks` those that the reward knows. Without depth, none.
    data: A digest of what it was last trained on.
    step: Of the part whose file it is in.
    """

    format_version: Literal[1] = 1
    settings: WorldSettings
    cameras: tuple[str, ...]
    size: tuple[PositiveInt, PositiveInt]
    latent: tuple[PositiveInt, PositiveInt, PositiveInt]
    things: tuple[str, ...]
    tasks: dict[str, TaskFile]
    opening_m: PositiveFloat
    episodes: PositiveInt
    data: str
    step: NonNegativeInt = 0

    def differs_from(self, other: "Card") -> str:
        """What keeps training from going on from this one to the other, if anything."""
        mine, theirs = (
            {name: getattr(one.settings, name) for name in _SHAPE}
            | {name: ", ".join(getattr(one, name)) or "none" for name in ("cameras", "things", "tasks")}
            for one in (self, other)
        )
        return "; ".join(
            f"{name} {mine[name]}, not {theirs[name]}" for name in mine if mine[name] != theirs[name]
        )

    def has_same_schooling(self, other: "Card") -> bool:
        """Whether the data and all of the settings but the numbers of steps are the same."""
        mine, theirs = (one.settings.model_dump(exclude={*STEPS.values()}) for one in (self, other))
        return (self.data, mine) == (other.data, theirs)
