"""The kinds of things. Each has a collision shape and looks, in one frame."""

from collections.abc import Callable

from play_rigs.assets.kinds import brewing, cabinet, clutter, containers, fruit, hanging, wiping
from play_rigs.assets.meshes import Part
from play_rigs.assets.pieces import Solid
from play_rigs.scene import Kind, Thing

KINDS: dict[Kind, tuple[Callable[[Thing], Solid], Callable[[Thing], list[Part]]]] = {
    "apple": (fruit.apple_solid, fruit.apple_looks),
    "strawberry": (fruit.strawberry_solid, fruit.strawberry_looks),
    "pineapple": (fruit.pineapple_solid, fruit.pineapple_looks),
    "bowl": (containers.bowl_solid, containers.bowl_looks),
    "mug": (containers.mug_solid, containers.mug_looks),
    "basket": (containers.flared_solid, containers.basket_looks),
    "cup": (containers.flared_solid, containers.cup_looks),
    "can": (clutter.can_solid, clutter.can_looks),
    "carton": (clutter.carton_solid, clutter.carton_looks),
    "bottle": (clutter.turned_solid, clutter.bottle_looks),
    "cone": (clutter.turned_solid, clutter.cone_looks),
    "spool": (clutter.turned_solid, clutter.spool_looks),
    "ball": (clutter.ball_solid, clutter.ball_looks),
    "block": (clutter.block_solid, clutter.block_looks),
    "duck": (clutter.duck_solid, clutter.duck_looks),
    "whiteboard": (clutter.block_solid, wiping.whiteboard_looks),
    "pad": (wiping.pad_solid, wiping.pad_looks),
    "cabinet": (cabinet.cabinet_solid, cabinet.cabinet_looks),
    "stand": (hanging.stand_solid, hanging.stand_looks),
    "tape": (hanging.tape_solid, hanging.tape_looks),
    "brewer": (brewing.brewer_solid, brewing.brewer_looks),
    "pod": (brewing.pod_solid, brewing.pod_looks),
}
