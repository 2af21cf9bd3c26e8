"""Simulated rigs with the flaws that every real one has, and the faults that calibration checks must find."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, invert, make_pose, transform
from play_core.motion.kinematics import Kinematics, Part
from play_core.motion.shapes import Convex, box_corners
from play_core.sensing import ArmState, Observation, View
from play_rigs.kinematics import UrdfKinematics
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.robot import Robot
from play_rigs.scene import Noise, Scene, SceneCamera

WRIST = "wrist"
_CABLE_RADIUS_M = 0.008
_TCP_FROM_FLANGE = invert(make_pose([0, 0, 0.1034], Rotation.from_euler("z", -np.pi / 4)))
_OPTICAL_FROM_LINK = make_pose([0.015, 0, 0], Rotation.from_euler("xyz", [-np.pi / 2, 0, -np.pi / 2]).inv())


@dataclass(frozen=True, eq=False)
class Trial:
    """What the checks are given."""

    views: Mapping[str, View]
    kinematics: Kinematics
    state: ArmState

    @property
    def observation(self) -> Observation:
        return Observation(self.views)

    def only(self, names: Iterable[str]) -> "Trial":
        return replace(self, views={name: self.views[name] for name in names})

    def moved(self, name: str, change: Callable[[Array], Array]) -> "Trial":
        view = self.views[name]
        camera = replace(view.camera, base_from_camera=change(view.camera.base_from_camera))
        return replace(self, views={**self.views, name: replace(view, camera=camera)})

    def inverted(self, name: str) -> "Trial":
        mount = self.state.base_from_tcp if name == WRIST else np.eye(4)
        return self.moved(name, lambda pose: mount @ invert(invert(mount) @ pose))

    def not_optical(self, name: str) -> "Trial":
        return self.moved(name, lambda pose: pose @ _OPTICAL_FROM_LINK)

    def from_flange(self, name: str) -> "Trial":
        tcp = self.state.base_from_tcp
        return self.moved(name, lambda pose: tcp @ invert(tcp @ _TCP_FROM_FLANGE) @ pose)

    def swapped(self, first: str, second: str) -> "Trial":
        one, other = (self.views[name].camera.base_from_camera for name in (first, second))
        return self.moved(first, lambda _: other).moved(second, lambda _: one)

    def depth_scaled(self, name: str, factor: float) -> "Trial":
        view = self.views[name]
        depth_m = None if view.depth_m is None else view.depth_m * factor
        return replace(self, views={**self.views, name: replace(view, depth_m=depth_m)})

    def bumped(self, name: str, shift_m: float, turn_rad: float, rng: np.random.Generator) -> "Trial":
        """Along and about directions drawn at random."""
        knock = make_pose(shift_m * _direction(rng), Rotation.from_rotvec(turn_rad * _direction(rng)))
        return self.moved(name, lambda pose: pose @ knock)


def sound_trial(scene: Scene, robot: Robot, seed: int) -> Trial:
    """Cameras `a` and `b` anywhere around the table, and the wrist's; calibrated as well as labs manage."""
    rng = np.random.default_rng(seed)
    cameras = {"a": _fixed_camera(rng), "b": _fixed_camera(rng), WRIST: scene.cameras[WRIST]}
    kinematics = UrdfKinematics(robot)
    with MujocoRig(scene.model_copy(update={"cameras": cameras}), robot, seed) as rig:
        rig.put_arm(kinematics.home_rad + rng.uniform(-0.3, 0.3, len(kinematics.home_rad)) * (seed % 2))
        views, state = rig.observe().views, rig.state()
    clutter_m = _clutter_m(kinematics, state, rng)
    kinematics.parts = tuple(_roomy(part, seed % 5) for part in kinematics.parts)
    trial = Trial({name: _worn(view, clutter_m, rng) for name, view in views.items()}, kinematics, state)
    for name in views:
        trial = trial.bumped(name, rng.uniform(0.002, 0.004), np.radians(rng.uniform(0.1, 0.3)), rng)
    return trial


def _direction(rng: np.random.Generator) -> Array:
    vector = rng.normal(size=3)
    return np.asarray(vector / np.linalg.norm(vector))


def _fixed_camera(rng: np.random.Generator) -> SceneCamera:
    aim_m = rng.uniform([0.3, -0.15, 0], [0.55, 0.15, 0.25])
    around, above = np.radians(rng.uniform([-125, 20], [125, 70]))
    offset_m = Rotation.from_euler("ZY", [around, -above]).apply([rng.uniform(0.7, 1.3), 0, 0])
    return SceneCamera(
        position_m=tuple(aim_m + offset_m),
        look_at_m=tuple(aim_m),
        focal_px=rng.uniform(400, 650),
        noise=Noise(depth_at_1m_m=rng.uniform(0.0015, 0.005), edge_holes=rng.uniform(0.3, 1)),
    )


def _roomy(part: Part, style: int) -> Part:
    """As it is, for 0 and 1; fatter by 1 or 2 cm, for 2 and 3; and its bounding box, for 4."""
    shape = part.shape
    if style == 4:
        return replace(part, shape=Convex.hull(shape.corners_m))
    room_m = 0.01 * max(style - 1, 0)
    outward = shape.vertices_m - shape.centre_m
    vertices_m = shape.vertices_m + 1.5 * room_m * outward / np.linalg.norm(outward, axis=1, keepdims=True)
    return replace(part, shape=Convex(vertices_m, shape.normals, shape.offsets_m + room_m))


def _clutter_m(kinematics: Kinematics, state: ArmState, rng: np.random.Generator) -> Array:
    """Centres of beads that make two cables on the arm, a box on the hand, and a screen before the base."""
    joints_m = kinematics.link_poses(state.positions_rad, 0.0)[: len(kinematics.joint_names) + 1, :3, 3]
    beads_m = []
    for _ in range(2):
        ties_m = joints_m + 0.085 * _direction(rng) + rng.normal(0, 0.01, joints_m.shape)
        beads_m.append(np.linspace(ties_m[:-1], ties_m[1:], 50).reshape(-1, 3))
    cube = np.mgrid[0:1:8j, 0:1:8j, 0:1:8j].reshape(3, -1).T
    lower_m, upper_m = box_corners([0.04, -0.04, -0.15], [0.07, 0.04, -0.12])[[0, -1]]
    beads_m.append(transform(state.base_from_tcp, lower_m + cube * (upper_m - lower_m)))
    if rng.random() < 0.3:
        screen_m = np.mgrid[0.13:0.13:1j, -0.15:0.1:30j, 0:0.3:36j].reshape(3, -1).T
        beads_m.append(Rotation.from_euler("z", rng.uniform(-1, 1)).apply(screen_m))
    return np.vstack(beads_m)


def _worn(view: View, clutter_m: Array, rng: np.random.Generator) -> View:
    """With the clutter, smeared edges, holes, glints that read too far, and depth a little out of scale."""
    camera, drawn_m = view.camera, np.full(view.rgb.shape[:2], np.inf, np.float32)
    pixels, depths_m = camera.project(clutter_m)
    shown = camera.contains(pixels) & (depths_m > 0.1)
    for bead in np.flatnonzero(shown)[np.argsort(-depths_m[shown])]:
        radius_px = round(camera.matrix[0, 0] * _CABLE_RADIUS_M / depths_m[bead])
        cv2.circle(drawn_m, pixels[bead].round().astype(int).tolist(), radius_px, [depths_m[bead]], -1)
    assert view.depth_m is not None
    depth_m = np.minimum(view.depth_m, drawn_m)
    smeared_m = cv2.GaussianBlur(depth_m, (5, 5), 1.5)
    depth_m = np.where(np.abs(smeared_m - depth_m) > 0.01, smeared_m, depth_m)
    blotches = cv2.resize(rng.normal(size=(24, 32)), depth_m.shape[::-1], interpolation=cv2.INTER_CUBIC)
    depth_m = np.where(blotches > 2.3, depth_m * 1.2, depth_m) * rng.uniform(0.995, 1.005)
    depth_m[blotches < rng.uniform(-2.5, -0.8)] = np.nan
    return replace(view, depth_m=depth_m.astype(np.float32))
