"""What a checkpoint says about itself."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat

from play_core.files import Section
from play_core.settings import LearningSettings

FORMAT_VERSION = 1


class Card(Section):
    """Attributes:
    tasks: Each one's name and instruction, in the network's order.
    things: Those whose keypoints it gets, and `cameras` those whose pictures it gets. One is empty.
    speed_m_s: How fast the hand went in the data, a turn counting as `actions.METRES_A_RADIAN`.
    has_critic: Whether it was shown actions that went wrong, and so can rank its samples.
    """

    format_version: Literal[1] = 1
    settings: LearningSettings
    tasks: tuple[tuple[str, str], ...]
    things: tuple[str, ...]
    cameras: tuple[str, ...]
    speed_m_s: PositiveFloat
    episodes: NonNegativeInt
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

    def number_of(self, task: str, instruction: str) -> int | None:
        """By name or else, since others' data sets have no names, by instruction."""
        for column, wanted in enumerate((task, instruction)):
            known = [one[column].casefold().strip(" .") for one in self.tasks]
            if (wanted := wanted.casefold().strip(" .")) in known:
                return known.index(wanted)
        return None
