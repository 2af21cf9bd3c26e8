"""An apple on its base, and a strawberry and a pineapple that lie with their leaves towards +x."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose
from play_rigs.assets.meshes import Mesh, Part, join, lathe, sheet, tube
from play_rigs.assets.pieces import Hull, Solid, prism
from play_rigs.assets.textures import leaf, mottle, tinted
from play_rigs.scene import Colour, Thing

# (Radius, height) as shares of the half sizes.
_APPLE = np.array(
    [
        (0, -0.86), (0.16, -0.93), (0.36, -1), (0.62, -0.87), (0.86, -0.5), (1, -0.04), (1, 0.2),
        (0.88, 0.53), (0.66, 0.72), (0.42, 0.76), (0.18, 0.65), (0, 0.5),
    ]
)  # fmt: skip
_STRAWBERRY = np.array(
    [
        (0, -1), (0.26, -0.94), (0.56, -0.66), (0.84, -0.28), (1, 0.04), (1, 0.44), (0.86, 0.66),
        (0.5, 0.78), (0, 0.76),
    ]
)  # fmt: skip
_PINEAPPLE_BODY = 0.65
"""The share of a pineapple's length that is fruit; the rest is its crown."""
_GOLDEN_ANGLE_RAD = np.pi * (3 - np.sqrt(5))
_LYING = make_pose((0, 0, 0), Rotation.from_euler("y", np.pi / 2))


def _smooth(profile: Array, count: int) -> Array:
    along = np.arange(len(profile))
    return np.asarray(PchipInterpolator(along, profile)(np.linspace(0, along[-1], count)))


def _mixed(image: Array, weight: Array, paint: Colour) -> Array:
    share = np.clip(weight, 0, 1)[..., None]
    return np.asarray(image * (1 - share) + share * paint)


def _surface_grid(size: int) -> tuple[Array, Array]:
    """For each texel, its share of the way up the profile and of the way around."""
    along, around = np.meshgrid(np.linspace(1, 0, size), np.arange(size) / size, indexing="ij")
    return along, around


def _blade(length_m: float, width_m: float, rise_m: float) -> Mesh:
    """A pointed leaf along x, seen from both sides, whose tip curls up by `rise_m`."""
    along = np.linspace(0, 1, 6)[:, None, None]
    widths_m = width_m * np.array([0.45, 0.9, 1.0, 0.8, 0.45, 0.03])[:, None, None]
    section = np.array([(0, 0.5, 0.12), (0, 0, 0), (0, -0.5, 0.12)])
    grid_m = along * (length_m, 0, 0) + along**2 * (0, 0, rise_m) + section * widths_m
    return join([sheet(grid_m), sheet(grid_m[:, ::-1])])


def apple_solid(apple: Thing) -> Solid:
    half_m = np.array(apple.size_m[1:]) / 2
    flesh = Hull(prism(_APPLE[2:-2] * half_m, 20))
    return Solid((flesh,), half_m[0], np.array([0, 0, -0.1 * half_m[1]]), rolling_friction_m=0.002)


def apple_looks(apple: Thing) -> list[Part]:
    half_m = np.array(apple.size_m[1:]) / 2
    flesh = lathe(_smooth(_APPLE, 34) * half_m, 40)
    x, y, z = flesh.vertices_m.T
    around_rad = np.arctan2(y, x)
    # Five faint lobes, and one shoulder higher than the other.
    lobes = 1 - 0.012 * (1 + np.cos(5 * around_rad)) * (z / half_m[1]) ** 2
    shoulder_m = 0.06 * x * np.clip(z / half_m[1], 0, 1)
    flesh = replace(flesh, vertices_m=np.column_stack([x * lobes, y * lobes, z + shoulder_m]))
    rise = np.linspace(0, 1, 6)[:, None]
    stem_m = ((0, 0, 0.5) + rise * (0, 0, 0.5) + rise**2 * (0.16, 0, 0)) * half_m[1]
    return [
        Part(flesh, _apple_skin(apple.colour), gloss=0.55),
        Part(tube(stem_m, 0.05 * half_m[0], (0, 1, 0)), colour=(0.3, 0.19, 0.09)),
    ]


def _apple_skin(colour: Colour, size: int = 512) -> Array:
    """A streaked blush over a yellow ground, which shows on one cheek and around the stem."""
    rng = np.random.default_rng(3)
    along, around = _surface_grid(size)
    streaks = 0.6 * mottle(rng, (7, 90), size) + 0.4 * mottle(rng, (30, 200), size)
    cheek = np.exp(-(((around - 0.5) / 0.15) ** 2) - ((along - 0.6) / 0.3) ** 2)
    image = tinted(colour, 1 + 0.1 * streaks + 0.04 * mottle(rng, (10, 10), size))
    image = _mixed(image, 0.08 + 0.55 * cheek + (0.09 + 0.13 * cheek) * streaks, (0.9, 0.72, 0.25))
    image = _mixed(image, (along - 0.85) / 0.09 + 0.2 * streaks, (0.62, 0.62, 0.2))
    image = _mixed(image, (np.abs(along - 0.5) - 0.46) / 0.03, (0.3, 0.22, 0.1))
    return _mixed(image, 0.9 * (mottle(rng, (170, 220), size) - 2.2), (0.95, 0.85, 0.6))


def strawberry_solid(berry: Thing) -> Solid:
    length_m, width_m, _ = berry.size_m
    profile_m = _STRAWBERRY[1:-1] * (width_m / 2 / np.cos(np.pi / 12), length_m / 2)
    flesh = Hull(np.roll(prism(profile_m, 12), 1, axis=1))
    return Solid((flesh,), length_m / 2, np.array([0.08 * length_m, 0, 0]), rolling_friction_m=0.002)


def strawberry_looks(berry: Thing) -> list[Part]:
    length_m, width_m, _ = berry.size_m
    flesh = lathe(_smooth(_STRAWBERRY, 25) * (width_m / 2, length_m / 2), 24)
    rng = np.random.default_rng(4)
    calyx = [
        _blade(width_m * rng.uniform(0.42, 0.52), 0.2 * width_m, width_m * rng.uniform(-0.2, 0.12)).moved(
            make_pose((0, 0, 0.42 * length_m), Rotation.from_euler("z", turn_rad))
        )
        for turn_rad in np.linspace(0, 2 * np.pi, 10, endpoint=False)
    ]
    stalk = tube(np.array([(0, 0, 0.37), (0, 0, 0.45), (0.03, 0, 0.5)]) * length_m, 0.04 * width_m, (0, 1, 0))
    return [
        Part(flesh.moved(_LYING), _strawberry_skin(berry.colour), gloss=0.6),
        Part(join([*calyx, stalk]).moved(_LYING), leaf()),
    ]


def _strawberry_skin(colour: Colour, size: int = 256) -> Array:
    """Staggered rows of yellow seeds, each in a dark dimple, and a pale shoulder."""
    along, around = _surface_grid(size)
    row = np.floor(11 * along)
    offset = np.hypot(((13 * around + row / 2) % 1 - 0.5) * 1.5, (11 * along) % 1 - 0.5)
    image = tinted(colour, 1 + 0.06 * mottle(np.random.default_rng(5), (12, 12), size))
    image *= 1 - 0.4 * np.exp(-((offset / 0.36) ** 2))[..., None]
    image = _mixed(image, (along - 0.8) / 0.25, (0.95, 0.75, 0.5))
    return _mixed(image, (0.21 - offset) / 0.06, (0.93, 0.8, 0.35))


def _pineapple_profile_m(pineapple: Thing, along: Array) -> Array:
    """(Radius, distance from the fruit's centre) at shares of its half-length, from -1 to 1."""
    radius_m = pineapple.size_m[1] / 2 * (1 - np.abs(along) ** 3.2) ** (1 / 2.4)
    return np.column_stack([radius_m, along * pineapple.size_m[0] * _PINEAPPLE_BODY / 2])


def pineapple_solid(pineapple: Thing) -> Solid:
    length_m, width_m, _ = pineapple.size_m
    body_m = length_m * _PINEAPPLE_BODY
    centre_m = np.array([(body_m - length_m) / 2, 0, 0])
    # Flat facets stand for its knobbly skin, and keep it still in simulators without rolling friction.
    fruit = _pineapple_profile_m(pineapple, np.array([-0.99, -0.85, -0.6, -0.3, 0.3, 0.6, 0.85, 0.99]))
    fruit[:, 0] /= np.cos(np.pi / 12)
    crown = [(0.15 * width_m, body_m / 2), (0.38 * width_m, 0.5 * length_m), (0.005, length_m - body_m / 2)]
    hulls = tuple(Hull(np.roll(prism(profile, 12), 1, axis=1) + centre_m) for profile in (fruit, crown))
    return Solid(hulls, length_m / 2, centre_m, rolling_friction_m=0.002)


def pineapple_looks(pineapple: Thing) -> list[Part]:
    length_m, width_m, _ = pineapple.size_m
    body_m = length_m * _PINEAPPLE_BODY
    fruit = lathe(_pineapple_profile_m(pineapple, np.sin(np.linspace(-np.pi / 2, np.pi / 2, 13))), 18)
    leaves = []
    for index, inner in enumerate(np.linspace(0, 1, 20)):
        blade_m = (length_m - 0.95 * body_m) * (0.45 + 0.55 * inner)
        blade = _crown_blade(blade_m, width_m * (0.45 - 0.37 * inner**2), 0.2 * width_m)
        turn = Rotation.from_euler("z", index * _GOLDEN_ANGLE_RAD)
        leaves.append(blade.moved(make_pose((0, 0, 0.45 * body_m), turn)))
    lying = make_pose(pineapple_solid(pineapple).centre_m, Rotation.from_euler("y", np.pi / 2))
    return [
        Part(fruit.moved(lying), _pineapple_skin(pineapple.colour), gloss=0.15),
        Part(join(leaves).moved(lying), leaf(), gloss=0.15),
    ]


def _crown_blade(length_m: float, spread_m: float, width_m: float) -> Mesh:
    """A pointed blade of triangular section that rises along z and curls out along x."""
    along = np.array([0.0, 0.4, 0.75, 1.0])[:, None, None]
    spine_m = along * (0, 0, length_m) + (0.25 + 0.75 * along**2) * (spread_m, 0, 0)
    section = np.array([(0.3, 0, 0), (-0.1, 0.5, 0), (-0.1, -0.5, 0), (0.3, 0, 0)])
    return sheet(spine_m + section * width_m * np.array([0.8, 1.0, 0.65, 0.03])[:, None, None])


def _pineapple_skin(colour: Colour, size: int = 256) -> Array:
    """Two crossing spirals of eyes, each with a dark spike, greener towards the crown."""
    along, around = _surface_grid(size)
    first, second = (np.abs((9 * around + sign * 5 * along) % 1 - 0.5) * 2 for sign in (1, -1))
    image = tinted(colour, 1 + 0.05 * mottle(np.random.default_rng(2), (20, 20), size))
    image = _mixed(image, 0.5 * along**4, (0.5, 0.58, 0.14))
    image = _mixed(image, (np.maximum(first, second) - 0.62) / 0.3, (0.45, 0.29, 0.07))
    return _mixed(image, np.exp(-((np.hypot(first, second) / 0.24) ** 2)), (0.5, 0.25, 0.06))
