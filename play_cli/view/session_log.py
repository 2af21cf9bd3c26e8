"""Turns the records of bags into what Rerun shows."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import rerun as rr
import rerun.blueprint as rrb

from play_core.demos.images import encode_jpeg
from play_core.demos.task import Tasks, find_demo, read_tasks, with_promoted
from play_core.errors import BadInput
from play_core.geometry.frames import FrameTree, poses_of
from play_core.geometry.poses import Array, position_of
from play_core.motion.settings import Box
from play_core.store import topics
from play_core.store.bag_reader import Record, Snapshots
from play_core.store.cdr import decode, stamp_ns_of
from play_core.store.report import summarise
from play_core.store.session import Session
from play_core.store.topics import Topic
from play_core.watching import sights
from play_rigs.assets.robot_looks import surfaces_of
from play_rigs.robot import load_robot
from play_rigs.urdf import visual_meshes

_LINE_M, _POINT_M, _FRUSTUM_M = 0.002, 0.003, 0.1


class SessionLog:
    """Attempts follow one another on the timeline `time`, since rig time can go back at a restart."""

    def __init__(self, session: Session) -> None:
        self._session, told = session, session.read()
        self._base, self._reach_m = told["base_frame"], told["settings"]["perception"]["reach_m"]
        self._cameras, self._tree = told["cameras"], FrameTree()
        self._end_s = 0.0
        self._tasks: Tasks = {}
        rr.send_blueprint(_blueprint(self._cameras))
        rr.log("world", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        # A session may have come from another machine, and shows without these.
        try:
            self._tasks = with_promoted(read_tasks(Path(told["tasks_folder"])), session.promoted)
            _log_meshes(told["rig"]["robot"])
        except BadInput as error:
            print(f"{error}; the demos or the robot are not shown", file=sys.stderr)
        boxes = map(Box.model_validate, told["rig"]["safety"]["keep_out"])
        for number, outline in enumerate(sights.workspace_of(self._tasks, boxes)):
            lines = rr.LineStrips3D(outline.segments_m, colors=outline.colour, radii=_LINE_M)
            rr.log(["world", "workspace", f"{outline.name} {number}"], lines, static=True)

    def attempt(self, records: Iterable[Record]) -> None:
        self._labels: dict[str, str] = {}
        self._shots, self._has_plan = Snapshots(), False
        self._waypoints = np.empty((0, 4, 4))
        offset_s = None
        for record in records:
            if isinstance(record, dict):
                self._labels |= record
                continue
            topic, data = record
            stamp_s = stamp_ns_of(topic.type, data) / 1e9
            is_first, offset_s = offset_s is None, self._end_s - stamp_s if offset_s is None else offset_s
            if topic not in topics.COMMAND_TOPICS:
                self._end_s = max(self._end_s, stamp_s + offset_s)
                rr.set_time("time", duration=stamp_s + offset_s)
                self._message(topic, data)
            if is_first:
                self._say(None)

    def _message(self, topic: Topic, data: bytes) -> None:
        if topic in (topics.JOINT_STATES, topics.TCP_POSE):
            return
        content = decode(topic.type, data)
        if topic == topics.TF:
            self._frames(content)
        elif topic == topics.ANCHORS:
            self._waypoints = poses_of(content.poses) if content.poses else np.empty((0, 4, 4))
        elif topic == topics.PATH:
            self._plan(poses_of(one.pose for one in content.poses))
        elif topic == topics.VERDICT:
            self._say(f"{content.result}: {content.reason}")
        elif "/snapshot/" in topic.name:
            self._shots.add(topic, content)
        else:
            self._stream(topic, content)

    def _frames(self, content: Any) -> None:
        self._tree.update(content.transforms)
        if any(one.child_frame_id in map(topics.optical_frame, self._cameras) for one in content.transforms):
            self._shots.add(topics.TF, content)
        for frame in (one.child_frame_id for one in content.transforms):
            if (pose := self._tree.lookup(self._base, frame)) is not None:
                rr.log(["world", "frames", frame], _transform(pose))

    def _stream(self, topic: Topic, content: Any) -> None:
        own = topics.camera_topics(name := topics.camera_of(topic.name))
        if topic == own.image:
            rr.log(
                ["cameras", name], rr.EncodedImage(contents=content.data.tobytes(), media_type="image/jpeg")
            )
        elif topic == own.info:
            size, matrix = (content.width, content.height), content.k.reshape(3, 3)
            pinhole = rr.Pinhole(image_from_camera=matrix, resolution=size, image_plane_distance=_FRUSTUM_M)
            rr.log(["world", "frames", topics.optical_frame(name), "camera"], pinhole)

    def _plan(self, path: Array) -> None:
        numbers = [str(number) for number in range(1, len(self._waypoints) + 1)]
        marks = rr.Points3D(position_of(self._waypoints), colors=sights.WAYPOINT, radii=0.01, labels=numbers)
        rr.log("world/waypoints", marks)
        rr.log("world/warped_path", rr.LineStrips3D([position_of(path)], colors=sights.WARPED, radii=_LINE_M))
        # Later paths are the rest of the same plan.
        if self._has_plan or not self._shots.stamps_s:
            return
        self._has_plan = True
        with suppress(KeyError, BadInput):
            scene = self._shots.observation(min(self._shots.stamps_s))
            points_m, colours = sights.cloud_of(scene, self._reach_m)
            rr.log("world/scene", rr.Points3D(points_m, colors=colours, radii=_POINT_M))
            demo = find_demo(self._tasks, self._labels["task"], self._labels["demo"])
            source = rr.LineStrips3D(
                [position_of(demo.trajectory.base_from_tcp)], colors=sights.SOURCE, radii=_LINE_M
            )
            rr.log("world/source_path", source)
            picture = encode_jpeg(sights.matches_of(demo, scene, path, self._waypoints), 85)
            rr.log("matches", rr.EncodedImage(contents=picture, media_type="image/jpeg"))

    def _say(self, verdict: str | None) -> None:
        rows = self._session.database.rows()
        number = next(
            (row.attempt.number for row in rows if row.attempt.id == self._labels.get("attempt_id")),
            len(rows) + 1,
        )
        state, counted = verdict or "under way", number - 1
        # A model or a person may have had the last word.
        if verdict and number <= len(rows):
            state = f"{rows[number - 1].attempt.result}: {rows[number - 1].attempt.reason}"
            counted = number
        tally = sights.tally_of(summarise(self._session, counted))
        rr.log("status", rr.TextDocument(f"Attempt {number}, {self._labels.get('task')}\n{state}\n\n{tally}"))


def _blueprint(cameras: Iterable[str]) -> Any:
    eye = rrb.EyeControls3D(position=(1.5, -0.9, 0.9), look_target=(0.4, 0.0, 0.25))
    streams = (rrb.Spatial2DView(origin=rr.new_entity_path(["cameras", name]), name=name) for name in cameras)
    beside = rrb.Vertical(
        rrb.Spatial2DView(origin="matches", name="Matches"),
        rrb.Horizontal(*streams),
        rrb.TextDocumentView(origin="status", name="Task and tally"),
        row_shares=[5, 3, 3],
    )
    return rrb.Blueprint(
        rrb.Horizontal(rrb.Spatial3DView(origin="world", name="Play", eye_controls=eye), beside),
        rrb.TimePanel(timeline="time", state="collapsed"),
        rrb.BlueprintPanel(state="collapsed"),
        rrb.SelectionPanel(state="collapsed"),
    )


def _log_meshes(robot: str) -> None:
    for number, (link, pose, path) in enumerate(visual_meshes(load_robot(robot).read_urdf())):
        # Given the COLLADA files themselves, Rerun takes 4 GB on a software renderer.
        for part, (colour, surface) in enumerate(surfaces_of(path).items()):
            mesh = rr.Mesh3D(
                vertex_positions=surface.vertices,
                vertex_normals=surface.vertex_normals,
                triangle_indices=surface.faces,
                albedo_factor=colour,
            )
            rr.log(["world", "frames", link, f"mesh {number}.{part}"], mesh, _transform(pose), static=True)


def _transform(pose: Array) -> Any:
    return rr.Transform3D(translation=position_of(pose), mat3x3=pose[:3, :3])
