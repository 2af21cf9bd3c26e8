"""An inventory, to and from a message's fields."""

from typing import Any

import numpy as np

from play_core.perception.surfaces import Surface
from play_core.stock.inventory import Inventory, Item
from play_nodes.convert import points_from_msg, points_to_msg, rows_of, sequence
from robot_play import msg


def inventory_to_fields(seen: Inventory) -> dict[str, Any]:
    items = [
        msg.Item(
            name=one.name,
            points=points_to_msg(one.points_m),
            load=points_to_msg(one.load_m),
            place=one.place,
            foot_m=float(one.foot_m),
        )
        for one in seen.items.values()
    ]
    surfaces = [
        msg.Surface(
            name=name,
            plane=one.plane.astype(float),
            outline_m=sequence(one.outline_m, "f"),
            thickness_m=float(one.thickness_m),
            lab=one.lab.astype(float),
        )
        for name, one in seen.surfaces.items()
    ]
    obstacles, area_m = points_to_msg(seen.obstacles_m), sequence(seen.area_m, "f")
    return {"items": items, "surfaces": surfaces, "obstacles": obstacles, "area_m": area_m}


def inventory_from_msg(response: Any) -> Inventory:
    items = {
        one.name: Item(
            one.name, points_from_msg(one.points), points_from_msg(one.load), one.place, one.foot_m
        )
        for one in response.items
    }
    surfaces = {
        one.name: Surface(
            np.array(one.plane),
            rows_of(one.outline_m, 2, "outline_m").astype(np.float32),
            one.thickness_m,
            np.array(one.lab),
        )
        for one in response.surfaces
    }
    return Inventory(
        items, surfaces, points_from_msg(response.obstacles), rows_of(response.area_m, 2, "area_m")
    )
