"""Converts between the core's types and ROS messages, in both directions."""

import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Header

from play_core.demos.images import depth_from_counts, depth_to_counts
from play_core.errors import BadInput, CameraFault, Halted, MotionRefused, MotionStopped, NodeLost, PlayError
from play_core.facts import Fact, Truth
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, make_pose, pose_rows
from play_core.motion.chunk import Chunk
from play_core.motion.drive import JointBlock
from play_core.play.attempt import Attempt, Result
from play_core.sensing import ArmState, Observation, View
from play_core.store.topics import optical_frame
from robot_play import msg

_ERRORS: Mapping[int, type[PlayError]] = {
    msg.Outcome.BAD_INPUT: BadInput,
    msg.Outcome.REFUSED: MotionRefused,
    msg.Outcome.STOPPED: MotionStopped,
    msg.Outcome.HALTED: Halted,
    msg.Outcome.LOST: NodeLost,
    msg.Outcome.CAMERA: CameraFault,
    msg.Outcome.FAILED: PlayError,
}
_RESULTS = ("result", "built_in_result")
_TRUTHS: Mapping[Truth, int] = {True: msg.Fact.HOLDS, False: msg.Fact.FAILS, None: msg.Fact.UNKNOWN}


def outcome_of(error: PlayError) -> Any:
    return msg.Outcome(
        code=next(code for code, kind in _ERRORS.items() if isinstance(error, kind)), message=str(error)
    )


def raise_unless_ok(outcome: Any) -> None:
    if outcome.code != msg.Outcome.OK:
        raise _ERRORS.get(outcome.code, PlayError)(outcome.message)


def sequence(values: Array, code: str = "d") -> "array.array[Any]":
    """The form that a message's field takes without checking each element."""
    return array.array(code, np.ascontiguousarray(values, dtype=code).tobytes())


def time_to_msg(stamp_s: float) -> Any:
    seconds, nanoseconds = divmod(round(stamp_s * 1e9), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def time_from_msg(stamp: Any) -> float:
    return float((stamp.sec * 10**9 + stamp.nanosec) / 1e9)


def _poses_of_rows(rows: Array) -> Array:
    if not (len(rows) and np.isfinite(rows).all() and rows[:, 3:].any(axis=1).all()):
        raise BadInput("a pose in the request is missing, or is not finite")
    return make_pose(rows[:, :3], Rotation.from_quat(rows[:, 3:]))


def poses_to_msg(poses: Array) -> list[Any]:
    return [
        Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))
        for x, y, z, qx, qy, qz, qw in pose_rows(poses).tolist()
    ]


def poses_from_msg(poses: Iterable[Any]) -> Array:
    pairs = [(pose.position, pose.orientation) for pose in poses]
    return _poses_of_rows(np.array([[p.x, p.y, p.z, q.x, q.y, q.z, q.w] for p, q in pairs]))


def pose_to_msg(pose: Array) -> Any:
    return poses_to_msg(pose[None])[0]


def pose_from_msg(pose: Any) -> Array:
    return np.asarray(poses_from_msg([pose])[0])


def rows_of(values: Sequence[float], width: int, field: str) -> Array:
    if len(values) % width:
        raise BadInput(f"{field}: has {len(values)} values, which is no multiple of {width}")
    return np.array(values, dtype=float).reshape(-1, width)


def points_to_msg(points_m: Array) -> Any:
    return msg.Points(xyz_m=sequence(points_m, "f"))


def points_from_msg(points: Any) -> Array:
    return rows_of(points.xyz_m, 3, "xyz_m")


def image_to_msg(header: Any, pixels: Array, encoding: str) -> Any:
    data = array.array("B", pixels.tobytes())
    height, width = pixels.shape[:2]
    return Image(
        header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data
    )


def _image_from_msg(image: Any, encoding: str, shape: tuple[int, ...], dtype: Any) -> Array:
    if image.encoding != encoding or len(image.data) != np.prod(shape) * np.dtype(dtype).itemsize:
        raise BadInput(f"an image in the request is not {encoding} of the size that its camera info gives")
    return np.frombuffer(image.data, dtype).reshape(shape)


def _info_to_msg(header: Any, camera: Camera) -> Any:
    return CameraInfo(
        header=header,
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=sequence(np.zeros(5)),
        k=camera.matrix.astype(float).ravel(),
        r=np.eye(3).ravel(),
        p=(camera.matrix @ np.eye(3, 4)).ravel(),
    )


def observation_to_msg(observation: Observation) -> Any:
    stamp, views = time_to_msg(observation.stamp_s), []
    for name, view in observation.views.items():
        camera, header = view.camera, Header(stamp=stamp, frame_id=optical_frame(name))
        views.append(
            msg.View(
                camera=name,
                info=_info_to_msg(header, camera),
                base_from_camera=pose_to_msg(camera.base_from_camera),
                color=image_to_msg(header, view.rgb, "rgb8"),
                depth=Image()
                if view.depth_m is None
                else image_to_msg(header, depth_to_counts(view.depth_m), "16UC1"),
            )
        )
    return msg.Observation(stamp=stamp, views=views)


def observation_from_msg(observation: Any) -> Observation:
    views = {}
    for view in observation.views:
        size = view.info.height, view.info.width
        camera = Camera(
            size[1], size[0], np.array(view.info.k).reshape(3, 3), pose_from_msg(view.base_from_camera)
        )
        depth_m = (
            depth_from_counts(_image_from_msg(view.depth, "16UC1", size, np.uint16))
            if view.depth.data
            else None
        )
        views[view.camera] = View(camera, _image_from_msg(view.color, "rgb8", (*size, 3), np.uint8), depth_m)
    if not views:
        raise BadInput("the observation in the request has no view")
    return Observation(views, time_from_msg(observation.stamp))


def state_to_msg(state: ArmState) -> Any:
    joints = JointState(
        header=Header(stamp=time_to_msg(state.stamp_s)),
        position=sequence(state.positions_rad),
        velocity=sequence(state.velocities_rad_s),
        effort=sequence(state.torques_nm),
    )
    return msg.ArmState(
        joints=joints,
        base_from_tcp=pose_to_msg(state.base_from_tcp),
        gripper_width_m=float(state.gripper_width_m),
        contact_force_n=float(state.contact_force_n),
        target_rad=[] if state.target_rad is None else sequence(state.target_rad),
    )


def state_from_msg(state: Any) -> ArmState:
    joints = state.joints
    return ArmState(
        time_from_msg(joints.header.stamp),
        np.array(joints.position),
        np.array(joints.velocity),
        np.array(joints.effort),
        state.gripper_width_m,
        pose_from_msg(state.base_from_tcp),
        state.contact_force_n,
        np.array(state.target_rad) if state.target_rad else None,
    )


def block_to_fields(block: JointBlock) -> dict[str, Any]:
    return {
        "period_s": block.period_s,
        "positions_rad": sequence(block.positions_rad),
        "velocities_rad_s": sequence(block.velocities_rad_s),
        "ahead_rad": [] if block.ahead_rad is None else sequence(block.ahead_rad),
    }


def block_from_msg(request: Any, joints: int) -> JointBlock:
    positions_rad, velocities_rad_s, ahead_rad = (
        rows_of(getattr(request, field), joints, field)
        for field in ("positions_rad", "velocities_rad_s", "ahead_rad")
    )
    if not (0 < request.period_s <= 1 and 0 < len(positions_rad) == len(velocities_rad_s)):
        raise BadInput("a block needs a period of up to 1 s, and a velocity for each position")
    return JointBlock(
        request.period_s, positions_rad, velocities_rad_s, ahead_rad if len(ahead_rad) else None
    )


def chunk_to_msg(chunk: Chunk) -> Any:
    return msg.Chunk(
        times_s=sequence(chunk.times_s),
        poses=sequence(pose_rows(chunk.base_from_tcp)),
        grasping=chunk.grasping.astype(bool).tolist(),
        loads=[points_to_msg(load_m) for load_m in chunk.loads_m],
    )


def chunk_from_msg(chunk: Any) -> Chunk:
    poses = _poses_of_rows(rows_of(chunk.poses, 7, "poses"))
    return Chunk(
        np.array(chunk.times_s),
        poses,
        np.array(chunk.grasping, bool),
        tuple(map(points_from_msg, chunk.loads)),
    )


def facts_to_msg(truths: Iterable[tuple[Fact, Truth]]) -> list[Any]:
    return [msg.Fact(thing=fact.thing, place=fact.place, truth=_TRUTHS[truth]) for fact, truth in truths]


def facts_from_msg(facts: Iterable[Any]) -> list[tuple[Fact, Truth]]:
    truths = {code: truth for truth, code in _TRUTHS.items()}
    return [(Fact(fact.thing, fact.place), truths.get(fact.truth)) for fact in facts]


def attempt_to_msg(attempt: Attempt) -> Any:
    values = asdict(attempt) | {name: getattr(attempt, name).value for name in _RESULTS}
    return msg.Attempt(
        **values | {"mishaps": list(attempt.mishaps), "placed": sequence(np.array(attempt.placed))}
    )


def attempt_from_msg(attempt: Any) -> Attempt:
    values = {field.name: getattr(attempt, field.name) for field in fields(Attempt)}
    for name in _RESULTS:
        if values[name] not in tuple(Result):
            raise BadInput(f"{name}: {values[name]!r} is none of {', '.join(Result)}")
        values[name] = Result(values[name])
    values["placed"] = tuple(map(tuple, rows_of(attempt.placed, 3, "placed").tolist()))
    values["mishaps"] = tuple(attempt.mishaps)
    return Attempt(**values)
