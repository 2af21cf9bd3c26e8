"""Writes a Gazebo world from a scene and a robot."""

import xml.etree.ElementTree as ET
from functools import cache

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from play_core.errors import BadInput
from play_core.geometry.poses import Array, from_wxyz, make_pose, transform
from play_rigs.assets.physical import PAD_FRICTION, moments_kg_m2
from play_rigs.assets.pieces import Box, Hull, box
from play_rigs.assets.robot_visuals import FINE_FACES, robot_visuals
from play_rigs.assets.solids import boards_of, books_of, solid_of
from play_rigs.assets.visuals import visuals_of
from play_rigs.gazebo.cameras import add_cameras
from play_rigs.gazebo.controller import TIMESTEP_S
from play_rigs.gazebo.sdf import GAMMA, add, add_collision, add_inertial, add_pose, add_visuals
from play_rigs.gazebo.worker import CONTACTS_TOPIC, ROBOT
from play_rigs.robot import Robot
from play_rigs.scene import Scene, Thing
from play_rigs.streams import Streams

_FLOOR_PLANKS, _PLANK_RAD = 4, np.pi * 3 / 16
# High enough to leave a thing's own friction to decide.
_FURNITURE_FRICTION = 1.0
# By these factors, Ogre returns less of a light, and of the ambient one, than plain diffuse shading does.
_DIRECT_LOSS, _AMBIENT_LOSS = 1.4, np.pi


def model_names(scene: Scene) -> dict[str, str]:
    """Of the things and the furniture, whose own names may be the robot's or reserved by SDFormat."""
    return {name: f"item{index}" for index, name in enumerate((*scene.things, *scene.furniture))}


def check_scene(scene: Scene) -> None:
    """Raises BadInput for a thing that only MuJoCo models."""
    for name, thing in scene.things.items():
        solid = solid_of(thing)
        if solid.door or solid.sole:
            raise BadInput(
                f"scene: things.{name}: Gazebo cannot model a {thing.kind}'s "
                f"{'hinge' if solid.door else 'soft sole'}; remove it, or use the mujoco rig"
            )


def build_world(scene: Scene, robot: Robot, arm: mujoco.MjModel, streams: Streams) -> str:
    """A thing's collisions are named by their index in `pieces_of`."""
    root = ET.Element("sdf", version="1.10")
    world = add(root, "world", {"gravity": arm.opt.gravity}, name="play")
    physics = {"max_step_size": TIMESTEP_S, "real_time_factor": 0}
    add(world, "physics", physics, name="lockstep", type="dart")
    # The default systems would offer services that change the world, and broadcast it.
    add(world, "gz:policies", {"include_server_config_plugins": False})
    for system, settings in (("Physics", {}), ("Contact", {}), ("Sensors", {"render_engine": "ogre2"})):
        add(
            world,
            "plugin",
            settings,
            filename=f"gz-sim-{system.lower()}-system",
            name=f"gz::sim::systems::{system}",
        )
    _add_lights(world, scene)

    names = model_names(scene)
    for index, (name, thing) in enumerate(scene.things.items()):
        # Well apart, until they are laid out.
        _add_thing(_add_body(world, names[name], make_pose((5 + index, 0, 0)), static=False), thing)
    for name, furniture in scene.furniture.items():
        link = _add_body(world, names[name], furniture.base_from_body, static=True)
        add_visuals(link, visuals_of(furniture))
        for index, board in enumerate((*boards_of(furniture), *books_of(furniture))):
            add_collision(link, str(index), board, _FURNITURE_FRICTION)
    room = _add_body(world, "room", make_pose(scene.room.floor_m), static=True)
    add_visuals(room, visuals_of(scene.room))
    add_collision(room, "floor", box((*scene.room.size_m[:2], 0.2), (0, 0, -0.1)), _FURNITURE_FRICTION)
    links = _add_robot(add(world, "model", name=ROBOT), robot, arm)
    add_cameras({"base": links[robot.base_frame], "tcp": links[robot.tcp_frame]}, scene, streams)
    return ET.tostring(root, encoding="unicode")


def _add_body(world: ET.Element, name: str, pose: Array, *, static: bool) -> ET.Element:
    model = add(world, "model", {"static": static}, name=name)
    add_pose(model, pose)
    return add(model, "link", name="body")


def _add_thing(link: ET.Element, thing: Thing) -> None:
    solid = solid_of(thing)
    add_inertial(link, thing.mass_kg, moments_kg_m2(thing), make_pose(solid.centre_m))
    add_visuals(link, visuals_of(thing))
    contact = add(add(link, "sensor", name="touch", type="contact"), "contact", {"topic": CONTACTS_TOPIC})
    for index, piece in enumerate(pieces_of(thing)):
        add_collision(link, str(index), piece, thing.friction)
        add(contact, "collision", str(index))


@cache
def pieces_of(thing: Thing) -> tuple[Box | Hull, ...]:
    """Its solid, with a container's round floor as planks that cross at its centre.

    DART's exact solver limits friction by the loads that there would be without any. A carried bowl would
    then be falling, so what lies in it slides as on ice. Planks that overlap repeat each contact, at which
    that solver gives way to the iterative one. That has no such fault, but is too soft to use throughout.
    """
    solid = solid_of(thing)
    floor, *walls = solid.pieces
    if solid.hollow_radius_m is None or not isinstance(floor, Hull):
        return solid.pieces
    centre_m, thickness_m = floor.points_m.mean(axis=0), np.ptp(floor.points_m[:, 2])
    diameter_m = 2 * np.linalg.norm((floor.points_m - centre_m)[0, :2])
    # Every corner lies on the circle.
    size_m = np.array([diameter_m * np.cos(_PLANK_RAD), diameter_m * np.sin(_PLANK_RAD), thickness_m])
    turns = (Rotation.from_euler("z", np.pi * plank / _FLOOR_PLANKS) for plank in range(_FLOOR_PLANKS))
    return *(Box(size_m, make_pose(centre_m, turn)) for turn in turns), *walls


def _add_robot(model: ET.Element, robot: Robot, arm: mujoco.MjModel) -> dict[str, ET.Element]:
    """From the controller's model of the URDF, so that the two agree. Returns the links by name."""
    data = mujoco.MjData(arm)
    mujoco.mj_kinematics(arm, data)
    links = {}
    for body in map(arm.body, range(1, arm.nbody)):
        link = links[body.name] = add(model, "link", name=body.name)
        add_pose(link, make_pose(data.xpos[body.id], from_wxyz(data.xquat[body.id])))
        add_inertial(link, body.mass[0], body.inertia, make_pose(body.ipos, from_wxyz(body.iquat)))
        # What is bolted down would only touch the table that it stands on.
        for geom in np.flatnonzero((arm.geom_bodyid == body.id) & (body.weldid != 0)).tolist():
            add_collision(link, str(geom), _piece(arm, geom), PAD_FRICTION)
        ends = {"parent": arm.body(body.parentid[0]).name, "child": body.name}
        if not body.jntnum[0]:
            add(model, "joint", ends, name=f"{body.name}_mount", type="fixed")
            continue
        joint = arm.joint(body.jntadr[0])
        limit = dict(zip(("lower", "upper"), joint.range, strict=True)) if joint.limited[0] else {}
        kind = "prismatic" if joint.type[0] == mujoco.mjtJoint.mjJNT_SLIDE else "revolute"
        add(model, "joint", ends | {"axis": {"xyz": joint.axis, "limit": limit}}, name=joint.name, type=kind)
    for name, pose, visuals in robot_visuals(robot, FINE_FACES):
        add_visuals(links[name], visuals, pose)
    return links


def _piece(arm: mujoco.MjModel, geom: int) -> Box | Hull:
    """A mesh as its hull, and any other shape as its bounding box, as the safety gate takes them."""
    link_from_geom = make_pose(arm.geom_pos[geom], from_wxyz(arm.geom_quat[geom]))
    if arm.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
        mesh = arm.mesh(arm.geom_dataid[geom])
        return Hull(
            transform(link_from_geom, arm.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]].astype(float))
        )
    centre_m, half_m = arm.geom_aabb[geom].reshape(2, 3)
    return Box(2 * half_m, link_from_geom @ make_pose(centre_m))


def _add_lights(world: ET.Element, scene: Scene) -> None:
    """The ambient light, and all lights together on a level surface, look as bright as the file says.

    None casts shadows, which would be drawn in the streams too, and double the cost of every picture.
    """
    directions = np.array(
        [np.divide(light.direction, np.linalg.norm(light.direction)) for light in scene.lights]
    )
    direct = (-directions[:, 2]).clip(0.1) @ np.array([light.colour for light in scene.lights])
    ambient = np.power(scene.ambient, GAMMA)
    gain = (np.power(scene.ambient + direct, GAMMA) - ambient) / direct.clip(1e-6)
    add(
        world,
        "scene",
        {"ambient": [*(_AMBIENT_LOSS * ambient).clip(0, 1), 1], "background": [0, 0, 0, 1], "grid": False},
    )
    for index, (light, direction) in enumerate(zip(scene.lights, directions, strict=True)):
        linear = _DIRECT_LOSS * gain * light.colour
        intensity = max(linear.max(), 1.0)
        colour = [*linear / intensity, 1]
        settings = {"direction": direction, "diffuse": colour, "specular": colour, "intensity": intensity}
        add(world, "light", settings | {"cast_shadows": False}, name=f"light{index}", type="directional")
