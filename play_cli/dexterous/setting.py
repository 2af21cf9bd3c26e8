"""The settings and the hand with which a checkpoint is to be used."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from play_core.dexterity.hand import Hand
from play_core.dexterity.settings import DexterousSettings
from play_core.files import validate
from play_core.settings import load_settings
from play_learn.dexterous.checkpoint import Card
from play_rigs.dexterity.model import checked, load_hand


def settings_for(
    config: Path | None, flags: Mapping[str, Any], trained: tuple[Card, Path] | None = None
) -> tuple[DexterousSettings, Hand]:
    """The defaults or else the checkpoint's, under the file, under the flags. Raises BadInput."""
    stored = {}
    if trained:
        # Without a name, the hand is the checkpoint's own, wherever its file has gone.
        stored = trained[0].settings.model_dump(exclude={"play_steps", "assemble_steps"}) | {"hand": ""}
    own = load_settings(config, beneath={"dexterous": stored}).dexterous.model_dump()
    given = {name: value for name, value in flags.items() if value is not None}
    settings = validate(DexterousSettings, own | given, "the flags")
    if trained and not settings.hand:
        settings = settings.model_copy(update={"hand": trained[0].settings.hand})
        hand = checked(trained[0].hand, trained[1])
    else:
        hand = load_hand(settings.hand)
    if trained:
        trained[0].require_hand(hand, trained[1])
    return settings, hand
