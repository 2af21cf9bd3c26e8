"""What a checkpoint says about itself."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat

from play_core.files import Section
from play_core.settings import LearningSettings
from play_learn.policy.bounds import Bounds


class Card(Section):
    """Attributes:
    tasks: Each one's name and instruction, in the network's order.
    things: Those whose keypoints it gets, and `cameras` those whose pictures it gets. One is empty.
    speed_m_s: How fast the hand went in the data, a turn counting as `actions.METRES_A_RADIAN`.
    data: A digest of what it was last trained on.
    has_critic: Whether it was shown actions that went wrong, and so can rank its samples.
    """

    format_version: Literal[1] = 1
    settings: LearningSettings
    tasks: tuple[tuple[str, str], ...]
    things: tuple[str, ...]
    cameras: tuple[str, ...]
    speed_m_s: PositiveFloat
    bounds: Bounds
    episodes: NonNegativeInt
    data: str
    has_critic: bool
    step: NonNegativeInt = 0

    def differs_from(self, other: "Card") -> str:
        """What keeps training from going on from one to the other, if anything."""
        shape = ("encoder", "width", "depth", "image_width", "image_height", "image_channels")
        names = [name for name in shape if getattr(self.settings, name) != getattr(other.settings, name)]
        names += [
            name for name in ("tasks", "things", "cameras") if getattr(self, name) != getattr(other, name)
        ]
        return ", ".join(names)

    def has_same_schooling(self, other: "Card") -> bool:
        """Whether the data and all of the settings but the number of steps are the same."""
        mine, theirs = (one.settings.model_dump(exclude={"steps"}) for one in (self, other))
        return (self.data, mine) == (other.data, theirs)

    def number_of(self, task: str, instruction: str) -> int | None:
        """By name or else, since others' data sets have no names, by instruction."""
        for column, wanted in enumerate((task, instruction)):
            known = [one[column].casefold().strip(" .") for one in self.tasks]
            if (wanted := wanted.casefold().strip(" .")) in known:
                return known.index(wanted)
        return None
