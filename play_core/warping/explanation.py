"""One picture of a plan: the demo above, the scene below, and in words what became of every demo."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from play_core.demos.contacts import name_of
from play_core.drawing import draw_matches, draw_path, tinted
from play_core.geometry.poses import angle_between, invert, position_of, transform
from play_core.sensing import Observation
from play_core.warping.warped import Warped

_COLOURS = ((0, 200, 255), (90, 230, 90), (255, 140, 0), (220, 110, 255))
_PAPER, _INK = (250, 250, 250), (25, 25, 25)
_FONT_PX, _LINE_PX, _MARGIN_PX = 17, 23, 12
_CHARACTER_PX = 8.6

_Line = tuple[str, tuple[int, int, int] | None]


def explain(scene: Observation, plans: Sequence[Warped], rejections: Mapping[str, str]) -> Image.Image:
    """`plans` are best first, and may be none."""
    lines: list[_Line] = [("No demo fits this scene.", None)]
    picture = Image.fromarray(draw_path(scene, np.empty((0, 4, 4)), np.empty((0, 4, 4))))
    if plans:
        lines, picture = _describe(plans[0]), _draw_match(plans[0], scene)
    best = {plan.demo.name: plan for plan in reversed(plans)}
    for name in list(dict.fromkeys(plan.demo.name for plan in plans))[1:]:
        plan = best[name]
        figures = f"confidence {plan.confidence:.2f}, moved {plan.displacement_m:.2f} m"
        lines.append((f"{name} fits too, but less well: {figures}", None))
    by_reason: dict[str, list[str]] = {}
    for demo, reason in rejections.items():
        by_reason.setdefault(reason, []).append(demo)
    lines += [(f"{', '.join(demos)}: {reason}", None) for reason, demos in by_reason.items()]
    return _with_caption(picture, lines)


def _describe(plan: Warped) -> list[_Line]:
    lines: list[_Line] = [(f"Planned from {plan.demo.name}, with confidence {plan.confidence:.2f}.", None)]
    for number, (contact, anchor) in enumerate(zip(plan.contacts, plan.anchors, strict=True)):
        shown, target = plan.demo.trajectory.base_from_tcp[contact.first], plan.choice.targets[number]
        text = (
            f"{number + 1}. The {name_of(plan.contacts, number)}: the hand moves "
            f"{np.linalg.norm(position_of(target - shown)) * 1000:.0f} mm and turns "
            f"{np.degrees(angle_between(target, shown)):.0f}°"
        )
        if anchor.follows is not None:
            text += f", along with {anchor.follows + 1}"
        elif anchor.confidence < 1:
            text += f"; {'another object stands in, ' * anchor.is_stand_in}confidence {anchor.confidence:.2f}"
        lines.append((text, _colour(plan, number)))
    return lines


def _draw_match(plan: Warped, scene: Observation) -> Image.Image:
    first, poses = plan.demo.first(), plan.demo.trajectory.base_from_tcp
    shown = plan.demo.contact_poses(plan.contacts)
    for number, anchor in enumerate(plan.anchors):
        points_m, colour = (
            anchor.load_m if anchor.shape is None else anchor.shape.points_m,
            _colour(plan, number),
        )
        scene = tinted(scene, points_m, colour)
        first = tinted(first, transform(invert(plan.choice.scene_from_demo[number]), points_m), colour)
    colours = [_colour(plan, number) for number in range(len(shown))]
    warped = scene, plan.path.base_from_tcp, plan.choice.targets
    return Image.fromarray(draw_matches((first, poses, shown), warped, colours))


def _colour(plan: Warped, number: int) -> tuple[int, int, int]:
    return _COLOURS[plan.leader_of(number) % len(_COLOURS)]


def _with_caption(picture: Image.Image, lines: Sequence[_Line]) -> Image.Image:
    width = int((picture.width - 2 * _MARGIN_PX - _LINE_PX) / _CHARACTER_PX)
    rows = [
        (row, colour)
        for text, colour in lines
        for row in textwrap.wrap(text, width, subsequent_indent="    ")
    ]
    page = Image.new("RGB", (picture.width, picture.height + len(rows) * _LINE_PX + 2 * _MARGIN_PX), _PAPER)
    page.paste(picture)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(_FONT_PX)
    for number, (row, colour) in enumerate(rows):
        top_px = picture.height + _MARGIN_PX + number * _LINE_PX
        if colour:
            pen.rectangle([_MARGIN_PX, top_px + 3, _MARGIN_PX + 14, top_px + 17], colour)
        pen.text((_MARGIN_PX + _LINE_PX * bool(colour), top_px), row, _INK, font)
    return page
