"""Builds a MuJoCo model from a scene and a robot."""

from typing import Any

import mujoco
import numpy as np

from play_core.geometry.poses import Array, position_of, rotation_of, wxyz_of
from play_rigs.assets.physical import PAD_FRICTION, SOLE_STIFFNESS_N_M, moments_kg_m2
from play_rigs.assets.pieces import Box, Door, Hull, box
from play_rigs.assets.robot_visuals import FINE_FACES, robot_visuals
from play_rigs.assets.solids import boards_of, books_of, solid_of
from play_rigs.assets.visuals import Visual, visuals_of
from play_rigs.mujoco.board import MountedBoard, add_board
from play_rigs.mujoco.ink import add_ink
from play_rigs.robot import Robot
from play_rigs.scene import Scene, Thing
from play_rigs.simulated_arm import ROTOR_KG_M2
from play_rigs.urdf import for_mujoco

TIMESTEP_S = 0.002
TCP_SITE = "tcp"

# Geom groups. The robot is drawn finely in snapshots and coarsely in streams; solids are never drawn.
BACKDROP, SCENERY, FINE_ROBOT, COARSE_ROBOT, SOLIDS = range(5)
_LINK_FACES = {FINE_ROBOT: FINE_FACES, COARSE_ROBOT: 220}

_FURNITURE_FRICTION = 0.5
_TORSIONAL_FRICTION_M = 0.003
_DOOR_RANGE_RAD, _DOOR_KG_M3 = 2.0, 500.0
_HINGE_FRICTION_NM, _HINGE_DAMPING_NM_S = 0.05, 0.02
# Near the stiffest contact that the time step allows, so that fingers do not sink into what they hold.
_CONTACT: dict[str, Any] = {"solref": [0.005, 1.0], "solimp": [0.95, 0.99, 0.001, 0.5, 2.0], "group": SOLIDS}


def build_model(scene: Scene, robot: Robot, board: MountedBoard | None = None) -> mujoco.MjModel:
    """The robot's bodies and joints keep their URDF names; the scene's bodies are named by `body_name`.

    The actuators are torque sources, each named after its joint.
    """
    spec = _robot_spec(robot)
    spec.option.timestep = TIMESTEP_S
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # With these, what is held does not creep out of the fingers.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10

    # Bodies are drawn in this order. Near ones first spares the renderer from shading what they hide.
    for name, thing in scene.things.items():
        _add_thing(spec, name, thing)
    for name, furniture in sorted(scene.furniture.items(), key=lambda item: -item[1].top_m[2]):
        body = spec.worldbody.add_body(name=body_name(name), **_placement(furniture.base_from_body))
        _add_visuals(spec, body, visuals_of(furniture), BACKDROP if furniture.kind == "table" else SCENERY)
        for plank in (*boards_of(furniture), *books_of(furniture)):
            _add_solid(spec, body, plank, friction=[_FURNITURE_FRICTION, 0, 0])
    room = spec.worldbody.add_body(name="room", pos=scene.room.floor_m)
    _add_visuals(spec, room, visuals_of(scene.room), BACKDROP)
    _add_solid(
        spec, room, box((*scene.room.size_m[:2], 0.2), (0, 0, -0.1)), friction=[_FURNITURE_FRICTION, 0, 0]
    )
    if board:
        add_board(
            spec, spec.body(robot.tcp_frame) if board.mount == "tcp" else spec.worldbody, board, BACKDROP
        )
    _add_lights(spec, scene)
    model = spec.compile()
    relight(model, scene)
    return model


def body_name(name: str) -> str:
    """Keeps the scene's names apart from the robot's."""
    return f"scene/{name}"


def hinge_name(name: str) -> str:
    return f"{body_name(name)}/hinge"


def sole_name(name: str) -> str:
    return f"{body_name(name)}/sole"


def _placement(pose: Array) -> dict[str, Array]:
    return {"pos": position_of(pose), "quat": wxyz_of(rotation_of(pose))}


def _robot_spec(robot: Robot) -> mujoco.MjSpec:
    spec = mujoco.MjSpec.from_string(for_mujoco(robot.read_urdf(), strippath="false", discardvisual="false"))
    for geom in spec.geoms:
        # Links collide with the scene. Keeping them off one another is the safety gate's job.
        geom.contype, geom.conaffinity, geom.friction = 0, 1, [PAD_FRICTION, _TORSIONAL_FRICTION_M, 0]
        for setting, value in _CONTACT.items():
            setattr(geom, setting, value)
    for group, faces in _LINK_FACES.items():
        for name, pose, looks in robot_visuals(robot, faces):
            _add_visuals(spec, spec.body(name), looks, group=group, **_placement(pose))
    spec.body(robot.tcp_frame).add_site(name=TCP_SITE, group=SOLIDS)
    _add_drives(spec, robot)
    return spec


def _add_drives(spec: mujoco.MjSpec, robot: Robot) -> None:
    for name in (*robot.joint_names, *robot.finger_joint_names):
        joint = spec.joint(name)
        # The inertia of a geared motor, which URDF cannot express: kg·m² for the arm, kg for a finger.
        joint.armature = ROTOR_KG_M2 if name in robot.joint_names else 2.0
        joint.solref_limit, joint.solimp_limit = _CONTACT["solref"], _CONTACT["solimp"]
        spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    leader, *followers = robot.finger_joint_names
    for follower in followers:
        belt = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=leader, name2=follower)
        belt.data[:5], belt.solref, belt.solimp = [0, 1, 0, 0, 0], _CONTACT["solref"], _CONTACT["solimp"]


def _add_thing(spec: mujoco.MjSpec, name: str, thing: Thing) -> None:
    solid = solid_of(thing)
    body = spec.worldbody.add_body(
        name=body_name(name),
        mass=thing.mass_kg,
        ipos=solid.centre_m,
        inertia=moments_kg_m2(thing),
        explicitinertial=True,
    )
    body.add_freejoint(name=body_name(name))
    visuals = visuals_of(thing)
    _add_visuals(spec, body, [visual for visual in visuals if not visual.on_door])
    friction = [thing.friction, solid.twisting_friction_m, solid.rolling_friction_m]
    for piece in solid.pieces:
        _add_solid(spec, body, piece, friction=friction, condim=6 if solid.rolling_friction_m else 3)
    if solid.sole:
        _add_solid(spec, body, solid.sole, name=sole_name(name), **_soft_contact(thing))
    if solid.door:
        door = _add_door(spec, body, hinge_name(name), solid.door)
        _add_visuals(spec, door, [visual for visual in visuals if visual.on_door])
    if thing.kind == "whiteboard":
        add_ink(body, BACKDROP)


def _soft_contact(thing: Thing) -> dict[str, Any]:
    """MuJoCo's stiffness is an acceleration, which each of a flat sole's four corners turns into a force."""
    impedance = 0.95
    stiffness = SOLE_STIFFNESS_N_M / 4 * (1 - impedance) / thing.mass_kg
    return {
        "priority": 1,
        "friction": [thing.friction, 0, 0],
        # Sliding adds to the normal force in proportion to the damping, so that is light.
        "solref": [-stiffness, -0.5 * np.sqrt(stiffness)],
        "solimp": [impedance, impedance, 0.001, 0.5, 2.0],
    }


def _add_door(spec: mujoco.MjSpec, parent: mujoco.MjsBody, name: str, door: Door) -> mujoco.MjsBody:
    body = parent.add_body()
    body.add_joint(
        name=name,
        type=mujoco.mjtJoint.mjJNT_HINGE,
        pos=door.hinge_m,
        axis=[0, 0, 1],
        range=[0, _DOOR_RANGE_RAD],
        frictionloss=_HINGE_FRICTION_NM,
        damping=_HINGE_DAMPING_NM_S,
        solref_limit=_CONTACT["solref"],
        solimp_limit=_CONTACT["solimp"],
    )
    for piece in door.pieces:
        _add_solid(spec, body, piece, friction=[_FURNITURE_FRICTION, 0, 0], density=_DOOR_KG_M3)
    return body


def _add_solid(spec: mujoco.MjSpec, body: mujoco.MjsBody, piece: Box | Hull, **contact: Any) -> None:
    if isinstance(piece, Box):
        shape = {
            "type": mujoco.mjtGeom.mjGEOM_BOX,
            "size": piece.size_m / 2,
            **_placement(piece.body_from_box),
        }
    else:
        mesh = spec.add_mesh(name=f"hull{len(spec.meshes)}", uservert=piece.points_m.ravel())
        shape = {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": mesh.name}
    body.add_geom(**shape, **_CONTACT | contact)


def _add_visuals(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, visuals: list[Visual], group: int = SCENERY, **placement: Array
) -> None:
    for visual in visuals:
        name = f"visual{len(spec.meshes)}"
        spec.add_mesh(name=name, file=str(visual.mesh), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
        material = spec.add_material(
            name=name, rgba=[*visual.colour, 1], specular=visual.gloss, shininess=0.4
        )
        if visual.texture:
            spec.add_texture(name=name, file=str(visual.texture), type=mujoco.mjtTexture.mjTEXTURE_2D)
            material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
        shape = {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": name, "material": name, "group": group}
        body.add_geom(contype=0, conaffinity=0, density=0, **shape, **placement)


def _add_lights(spec: mujoco.MjSpec, scene: Scene) -> None:
    spec.stat.extent = 1.0
    spec.visual.map.znear, spec.visual.map.zfar, spec.visual.map.shadowclip = 0.02, 10.0, 0.8
    for light in scene.lights:
        spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, castshadow=light.shadows)


def relight(model: mujoco.MjModel, scene: Scene) -> None:
    """Aim and colour the model's lights. Shadows are drawn within 0.8 m of the middle of the work areas."""
    middle_m = np.mean(
        [(*f.work_area.corners_m.mean(axis=0), f.top_m[2]) for f in scene.furniture.values()], axis=0
    )
    # A light's own ambient share goes out in its shadows, so the headlight carries it.
    headlight = model.vis.headlight
    headlight.ambient, headlight.diffuse, headlight.specular = scene.ambient, [0, 0, 0], [0, 0, 0]
    for index, light in enumerate(scene.lights):
        direction = np.divide(light.direction, np.linalg.norm(light.direction))
        model.light_pos[index], model.light_dir[index] = middle_m - 1.5 * direction, direction
        model.light_diffuse[index] = model.light_specular[index] = light.colour
