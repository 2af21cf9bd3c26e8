"""Builds the MuJoCo model of a hand on its wrist, over a table with one part."""

import xml.etree.ElementTree as ET
from functools import cache
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from play_core.dexterity.hand import WRIST_JOINTS, WRIST_LIMITS, Hand
from play_core.errors import BadInput
from play_core.files import load_yaml
from play_core.geometry.poses import invert, make_pose, position_of, rotation_of, wxyz_of
from play_rigs.assets.cache import digest_of
from play_rigs.config import config_file
from play_rigs.dexterity.parts import HAND, TABLE, TIP, Geom, Part, cube
from play_rigs.robot import find_meshes, parse_urdf, resolve

TIMESTEP_S = 0.005
PART_BODY, FIXTURE_BODY, GOAL_BODY = "scene/part", "scene/fixture", "scene/goal"

# Stiffness, damping, the most force and armature, for the slides and then for the turns.
_WRIST = (2000.0, 90.0, 20.0, 0.5), (30.0, 1.5, 2.0, 0.01)
_FINGER_DAMPING_S, _FINGER_ROTOR_KG_M2, _SMOOTHING_S = 0.03, 0.001, 0.02
_CONTACT: Geom = {"solref": [2 * TIMESTEP_S, 1.0], "solimp": [0.95, 0.99, 0.001, 0.5, 2.0]}
_PAD_FRICTION, _FRICTION, _TWISTING_M = 1.0, 0.5, 0.004


def load_hand(name_or_path: str | Path) -> Hand:
    """The hand in a YAML file, or in `config/hands/NAME.yaml`. Raises BadInput."""
    hand = load_yaml(Hand, path := config_file("hand", name_or_path))
    if not hand.urdf.startswith("package://"):
        hand = hand.model_copy(
            update={"urdf": str((path.parent / hand.urdf.removeprefix("file://")).absolute())}
        )
    return checked(hand, path)


def checked(hand: Hand, source: Path) -> Hand:
    """With its `joints_digest` as the URDF is now. Raises BadInput unless a model can be built of it."""
    try:
        build_model(hand, cube())
    except (BadInput, ValueError) as error:
        raise BadInput(f"{source}: {' '.join(str(error).split())}") from None
    places = sorted(
        (str(joint.get("name")), tag, name, [float(word) for word in text.split()])
        for joint in ET.fromstring(_urdf(hand.urdf, False)).findall("joint")
        for tag in ("origin", "axis")
        for element in joint.findall(tag)
        for name, text in element.attrib.items()
    )
    return hand.model_copy(update={"joints_digest": digest_of(repr(places))})


def build_model(hand: Hand, part: Part, is_drawn: bool = False) -> mujoco.MjModel:
    """Each of `hand.joint_names` has a position servo, in that order. Raises BadInput or ValueError."""
    spec = _hand_spec(hand, is_drawn)
    spec.option.timestep, spec.option.integrator = TIMESTEP_S, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # With these, what is held does not creep out of the fingers.
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    spec.option.tolerance = 1e-6
    table: Geom = {"type": mujoco.mjtGeom.mjGEOM_PLANE, "size": [1, 1, 1], "rgba": (0.8, 0.76, 0.68, 1)}
    _add(spec, spec.worldbody, table | {"contype": TABLE, "conaffinity": HAND})
    thing, fixture, goal = (
        spec.worldbody.add_body(name=name, mocap=name != PART_BODY)
        for name in (PART_BODY, FIXTURE_BODY, GOAL_BODY)
    )
    thing.add_freejoint(name=PART_BODY)
    solids = [one for one in part.geoms if "density" not in one]
    for geom in part.geoms:
        _add(spec, thing, geom if "density" in geom else geom | {"mass": part.mass_kg / len(solids)})
    for geom in part.fixture:
        _add(spec, fixture, geom)
    for geom in solids if is_drawn and not part.fixture else ():
        _add(spec, goal, geom | {"conaffinity": 0, "contype": 0, "rgba": (0.2, 0.8, 0.3, 0.35)})
    spec.worldbody.add_light(pos=[0.3, -0.3, 1], dir=[-0.3, 0.3, -1], diffuse=[0.5] * 3)
    spec.visual.headlight.ambient, spec.stat.extent = [0.3] * 3, 1.0
    return spec.compile()


def _add(spec: mujoco.MjSpec, body: mujoco.MjsBody, geom: Geom) -> None:
    geom = {**_CONTACT, "contype": 0, "friction": [_FRICTION, 0, 0], **geom}
    if (points_m := geom.pop("points_m", None)) is not None:
        mesh = spec.add_mesh(name=f"hull{len(spec.meshes)}", uservert=np.ravel(points_m))
        geom |= {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": mesh.name}
    body.add_geom(**geom)


def _hand_spec(hand: Hand, is_drawn: bool) -> mujoco.MjSpec:
    spec = mujoco.MjSpec.from_string(_urdf(hand.urdf, is_drawn))
    root, moving = spec.worldbody.first_body(), {joint.name for joint in spec.joints}
    if moving != set(hand.postures_rad):
        raise ValueError(f"postures_rad: must name each of these once: {', '.join(sorted(moving))}")
    if unknown := set(hand.tip_links) - {body.name for body in spec.bodies}:
        raise ValueError(f"tip_links: the URDF has no {min(unknown)}")
    for body in spec.bodies[1:]:
        body.gravcomp = 1
        for geom in (geom for geom in body.geoms if geom.contype):
            tip = TIP * (body.name in hand.tip_links)
            geom.contype, geom.conaffinity, geom.group, geom.condim = HAND | tip, tip, 4, 3 + bool(tip)
            geom.friction, geom.solref, geom.solimp = [_PAD_FRICTION, _TWISTING_M, 0], *_CONTACT.values()
    root_from_grasp = make_pose(hand.grasp_position_m, Rotation.from_quat(hand.grasp_xyzw))
    root.pos, root.quat = position_of(invert(root_from_grasp)), wxyz_of(rotation_of(invert(root_from_grasp)))
    for number, name in enumerate(WRIST_JOINTS):
        stiffness, damping, force, armature = _WRIST[number // 3]
        root.add_joint(
            name=name, type=(mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE)[number // 3],
            pos=hand.grasp_position_m, axis=root_from_grasp[:3, number % 3],
            armature=armature, damping=damping,
        )  # fmt: skip
        _add_servo(spec, name, stiffness, force, WRIST_LIMITS[:, number])
    for name in hand.postures_rad:
        joint = spec.joint(name)
        joint.armature, joint.frictionloss = _FINGER_ROTOR_KG_M2, 0
        joint.damping[0] = _FINGER_DAMPING_S * hand.stiffness_nm_rad
        _add_servo(spec, name, hand.stiffness_nm_rad, hand.torque_nm, np.array(joint.range))
    return spec


def _add_servo(spec: mujoco.MjSpec, name: str, stiffness: float, force: float, limits: np.ndarray) -> None:
    servo = spec.add_actuator(
        name=name,
        target=name,
        trntype=mujoco.mjtTrn.mjTRN_JOINT,
        ctrlrange=limits,
        forcerange=[-force, force],
    )
    servo.set_to_position(stiffness, timeconst=_SMOOTHING_S)


@cache
def _urdf(address: str, is_drawn: bool) -> str:
    urdf = parse_urdf(path := resolve(address, Path.cwd()))
    for link in urdf.findall("link"):
        for visual in () if is_drawn else link.findall("visual"):
            link.remove(visual)
    find_meshes(urdf, path.parent)
    options = {
        "strippath": "false",
        "fusestatic": "false",
        "discardvisual": "false",
        "balanceinertia": "true",
    }
    ET.SubElement(ET.SubElement(urdf, "mujoco"), "compiler", options)
    return ET.tostring(urdf, encoding="unicode")
