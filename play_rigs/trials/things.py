"""The objects of the trials. The bowl and the pineapple are the household's."""

from typing import Any

from play_rigs.scene import Colour, Kind, Size, Thing, load_scene

HOUSEHOLD = load_scene()
BOWL, PINEAPPLE = HOUSEHOLD.things["bowl"], HOUSEHOLD.things["pineapple"]


def _thing(kind: Kind, size_m: Size, colour: Colour, mass_kg: float, **more: Any) -> Thing:
    return Thing(kind=kind, size_m=size_m, colour=colour, mass_kg=mass_kg, starts_on="table", **more)


APPLE = _thing("apple", (0.068, 0.068, 0.072), (0.72, 0.09, 0.08), 0.14)
STRAWBERRY = _thing("strawberry", (PINEAPPLE.size_m[0] / 4, 0.022, 0.022), (0.85, 0.07, 0.09), 0.008)
BASKET = _thing("basket", (0.2, 0.2, 0.06), (0.85, 0.68, 0.4), 0.1)
CUP = _thing("cup", (BOWL.size_m[0] / 2, BOWL.size_m[0] / 2, 0.075), (0.2, 0.56, 0.5), 0.2)
WHITEBOARD = _thing("whiteboard", (0.3, 0.22, 0.012), (0.93, 0.94, 0.94), 0.5, friction=0.8)
PAD = _thing("pad", (0.09, 0.05, 0.04), (0.12, 0.42, 0.26), 0.04, friction=0.3)
CABINET = _thing("cabinet", (0.17, 0.18, 0.16), (0.45, 0.28, 0.16), 1.5)
STAND = _thing("stand", (0.11, 0.11, 0.16), (0.36, 0.24, 0.16), 0.7)
TAPE = _thing("tape", (0.064, 0.019, 0.064), (0.12, 0.3, 0.8), 0.05)
POD = _thing("pod", (0.044, 0.044, 0.048), (0.42, 0.2, 0.1), 0.016)
TUMBLER = _thing("cup", (0.06, 0.06, 0.065), (0.9, 0.45, 0.15), 0.06)
BALL = _thing("ball", (0.024, 0.024, 0.024), (0.9, 0.15, 0.45), 0.01)


def brewer(margin_m: float) -> Thing:
    """A coffee machine whose holder leaves that much room all round the pod."""
    return _thing("brewer", (0.18, 0.11, 0.16), (0.62, 0.1, 0.12), 2.5, bore_m=POD.size_m[0] + 2 * margin_m)


DISTRACTORS = {
    "red_can": HOUSEHOLD.things["can"],
    "blue_can": _thing("can", (0.058, 0.058, 0.13), (0.15, 0.3, 0.7), 0.27),
    "green_carton": HOUSEHOLD.things["carton"],
    "orange_carton": _thing("carton", (0.05, 0.05, 0.1), (0.92, 0.55, 0.12), 0.2),
    "purple_bottle": _thing("bottle", (0.05, 0.05, 0.13), (0.5, 0.25, 0.62), 0.2),
    "yellow_bottle": _thing("bottle", (0.044, 0.044, 0.1), (0.92, 0.8, 0.2), 0.12),
    "red_block": _thing("block", (0.04, 0.04, 0.04), (0.8, 0.2, 0.16), 0.04),
    "grey_block": _thing("block", (0.07, 0.03, 0.03), (0.5, 0.52, 0.56), 0.04),
}
STRANGERS = {
    "duck": _thing("duck", (0.08, 0.055, 0.065), (0.96, 0.8, 0.12), 0.04),
    "cone": _thing("cone", (0.065, 0.065, 0.09), (0.95, 0.38, 0.08), 0.05),
    "spool": _thing("spool", (0.055, 0.055, 0.075), (0.2, 0.62, 0.66), 0.05),
}
"""Distractors that no demo shows."""
