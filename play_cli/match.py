"""`match`: finds points of one image in another."""

import argparse
import json

from play_core.demos.images import read_image
from play_core.errors import BadInput
from play_core.perception.backbone import Backbone
from play_core.perception.matching import match_points
from play_core.settings import load_settings
from play_core.tables import read_table


def run(options: argparse.Namespace) -> int:
    settings = load_settings(options.config).perception
    a, b = read_image(options.a), read_image(options.b)
    points, lines = read_table(options.points, ("x", "y"))
    height, width = a.shape[:2]
    for (x, y), line in zip(points, lines, strict=True):
        if not (-0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5):
            raise BadInput(
                f"{options.points}: line {line}: ({x:g}, {y:g}) is outside {options.a}, which is "
                f"{width}×{height}; give pixels of that image"
            )
    backbone = Backbone(settings.with_backbone(options.backbone).recipe_backbone, settings.device)
    matches = match_points(backbone, a, b, points)
    rows = [
        {"x": round(x, 3), "y": round(y, 3), "confidence": round(confidence, 3), "accepted": accepted}
        for (x, y), confidence, accepted in zip(
            matches.xy.tolist(), matches.confidence.tolist(), matches.accepted.tolist(), strict=True
        )
    ]
    if options.json:
        print(json.dumps({"matches": rows}))
        return 0
    print("x,y,confidence,accepted")
    for row in rows:
        print(f"{row['x']:.3f},{row['y']:.3f},{row['confidence']:.3f},{row['accepted']:d}")
    return 0
