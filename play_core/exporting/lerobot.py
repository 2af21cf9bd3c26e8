"""Writes a LeRobot data set of version 3.0."""

import json
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from play_core.demos.trajectory import COLUMNS
from play_core.demos.views import write_observation
from play_core.exporting.layout import FORMAT_VERSION, Layout, signed_rows
from play_core.exporting.statistics import Statistics
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_core.play.attempt import Attempt, Result
from play_core.sensing import Observation
from play_core.store.episode import Episode
from play_core.video import VideoWriter, pixel_format

IMAGES = "observation.images."
OURS = "robot_play"
"""The column of the episodes' table that holds our own notes, and the name of our file and folder."""

_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA_PATH, _VIDEO_PATH = f"data/{_FILE}.parquet", f"videos/{{video_key}}/{_FILE}.mp4"
_EPISODES_PATH = f"meta/episodes/{_FILE}.parquet"
_CHUNK_FILES = 1000
# LeRobot finds a frame by its time in float32, to within 0.1 ms. That fails some 1,000 s into a file.
_FILE_S = 300
_SAMPLED_FRAMES, _SAMPLED_PX = 16, 16
_PER_CHANNEL = (3, 1, 1)


def snapshots_folder(root: Path, episode_index: int) -> Path:
    return root / OURS / f"episode_{episode_index:06}"


class LerobotWriter:
    """Episodes share files. Only one file's tables are held in memory."""

    def __init__(self, root: Path, layout: Layout) -> None:
        self._root, self._layout = root, layout
        self._features: dict[str, dict[str, Any]] = {}
        self._statistics: dict[str, Statistics] = defaultdict(Statistics)
        self._tasks: dict[str, int] = {}
        self._episodes = self._frames = self._files = self._frames_before_file = 0
        self._tables: list[pa.Table] = []
        self._rows: list[dict[str, Any]] = []
        self._videos: dict[str, VideoWriter] = {}

    def add(self, episode: Episode, attempt: Attempt, snapshots: tuple[Observation, ...] = ()) -> None:
        fps, count, in_file = self._layout.fps, len(episode), self._frames - self._frames_before_file
        instruction = episode.labels.get("instruction") or attempt.task
        columns = self._columns(episode, attempt, self._tasks.setdefault(instruction, len(self._tasks)))
        row = {
            "episode_index": self._episodes,
            "tasks": [instruction],
            "length": count,
            "dataset_from_index": self._frames,
            "dataset_to_index": self._frames + count,
            "success": attempt.result == Result.SUCCESS,
            OURS: _notes(episode, attempt, self._layout),
            **self._place("data"),
            **self._place("meta/episodes"),
        }
        for key, values in columns.items():
            row |= self._count(key, values, count)
        for name in self._layout.sizes:
            row |= self._count(key := IMAGES + name, *self._film(episode, name)) | self._place(
                f"videos/{key}"
            )
            row |= {
                f"videos/{key}/from_timestamp": in_file / fps,
                f"videos/{key}/to_timestamp": (in_file + count) / fps,
            }
        for folder, observation in zip(("", "final"), snapshots, strict=False):
            write_observation(snapshots_folder(self._root, self._episodes) / folder, observation)
        self._rows.append(row)
        self._tables.append(pa.table({key: _column(values) for key, values in columns.items()}))
        self._episodes, self._frames = self._episodes + 1, self._frames + count
        if in_file + count >= _FILE_S * fps:
            self._end_file()

    def close(self) -> None:
        self._end_file()
        layout = self._layout
        features = self._features | {
            IMAGES + name: _video(size, layout.fps) for name, size in layout.sizes.items()
        }
        info = {
            "codebase_version": "v3.0",
            "robot_type": None,
            "total_episodes": self._episodes,
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _CHUNK_FILES,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": layout.fps,
            "splits": {"train": f"0:{self._episodes}"},
            "data_path": _DATA_PATH,
            "video_path": _VIDEO_PATH,
            "features": features,
        }
        statistics = {key: _summary(key, one) for key, one in self._statistics.items()}
        for name, content in (
            ("info", info),
            ("stats", statistics),
            (OURS, {"format_version": FORMAT_VERSION}),
        ):
            self._path(f"meta/{name}.json").write_text(json.dumps(content, indent=2), encoding="utf-8")
        pq.write_table(_tasks_table(list(self._tasks)), self._path("meta/tasks.parquet"))

    def _columns(self, episode: Episode, attempt: Attempt, task_index: int) -> dict[str, Array]:
        frames, is_success = np.arange(len(episode)), attempt.result == Result.SUCCESS
        # Both in one, so that a target's quaternion has the sign of the state's.
        poses = signed_rows(np.stack([episode.base_from_tcp, episode.target_poses], axis=1).reshape(-1, 4, 4))
        vectors = {
            "observation.state": (np.column_stack([poses[::2], episode.widths_m]), COLUMNS[1:]),
            "action": (np.column_stack([poses[1::2], episode.target_widths_m]), COLUMNS[1:]),
            "observation.joint_positions": (episode.joints_rad, self._layout.joint_names),
            "command.joint_positions": (episode.target_joints_rad, self._layout.joint_names),
        }
        columns = {key: values.astype(np.float32) for key, (values, _) in vectors.items()} | {
            "success": np.full(len(frames), is_success),
            "gap": episode.is_gap,
            "next.reward": (is_success & (frames == frames[-1])).astype(np.float32),
            "next.done": frames == frames[-1],
            "timestamp": (frames / self._layout.fps).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full(len(frames), self._episodes),
            "index": self._frames + frames,
            "task_index": np.full(len(frames), task_index),
        }
        self._features = {
            key: {
                "dtype": values.dtype.name,
                "shape": [values[0].size],
                "names": list(vectors[key][1]) if key in vectors else None,
            }
            for key, values in columns.items()
        }
        return columns

    def _film(self, episode: Episode, name: str) -> tuple[Array, int]:
        """Returns some of its pixels, from 0 to 1, and how many frames they are of."""
        size, pixels = self._layout.sizes[name], []
        if name not in self._videos:
            self._videos[name] = VideoWriter(self._path(_VIDEO_PATH, IMAGES + name), size, self._layout.fps)
        for number, rgb in enumerate(episode.footage[name].images(size)):
            self._videos[name].write(rgb)
            if number % _SAMPLED_FRAMES == 0:
                pixels.append(rgb[::_SAMPLED_PX, ::_SAMPLED_PX].reshape(-1, 3) / 255)
        return np.vstack(pixels), len(pixels)

    def _count(self, key: str, rows: Array, frames: int) -> dict[str, Any]:
        """Returns the episode's own statistics."""
        for statistics in (self._statistics[key], own := Statistics()):
            statistics.add(rows, frames)
        return {f"stats/{key}/{name}": values for name, values in _summary(key, own).items()}

    def _end_file(self) -> None:
        with ExitStack() as closing:
            for video in self._videos.values():
                closing.callback(video.close)
        if self._rows:
            pq.write_table(pa.concat_tables(self._tables), self._path(_DATA_PATH))
            pq.write_table(pa.Table.from_pylist(self._rows), self._path(_EPISODES_PATH))
        self._tables, self._rows, self._videos = [], [], {}
        self._files, self._frames_before_file = self._files + 1, self._frames

    def _place(self, prefix: str) -> dict[str, int]:
        chunk, file = divmod(self._files, _CHUNK_FILES)
        return {f"{prefix}/chunk_index": chunk, f"{prefix}/file_index": file}

    def _path(self, pattern: str, video_key: str = "") -> Path:
        chunk, file = divmod(self._files, _CHUNK_FILES)
        path = self._root / pattern.format(chunk_index=chunk, file_index=file, video_key=video_key)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _column(values: Array) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _summary(key: str, statistics: Statistics) -> dict[str, Any]:
    return statistics.summary(_PER_CHANNEL) if key.startswith(IMAGES) else statistics.summary()


def _notes(episode: Episode, attempt: Attempt, layout: Layout) -> str:
    def described(camera: Camera) -> dict[str, Any]:
        return {"matrix": camera.matrix.tolist(), "base_from_camera": camera.base_from_camera.tolist()}

    cameras = {
        name: [
            described(one.resized(*size)) for one in (episode.footage[name].first, episode.footage[name].last)
        ]
        for name, size in layout.sizes.items()
    }
    facts = {name: json.loads(episode.labels.get(name, "null")) for name in ("needs", "gives")}
    told = {name: getattr(attempt, name) for name in ("id", "number", "task", "demo", "judge", "reason")}
    return json.dumps({**told, **facts, "start_stamp_s": episode.stamps_s[0], "cameras": cameras})


def _video(size: tuple[int, int], fps: int) -> dict[str, Any]:
    width, height = size
    told = {"height": height, "width": width, "codec": "h264", "pix_fmt": pixel_format(size), "fps": fps}
    told |= {"is_depth_map": False, "channels": 3}
    return {
        "dtype": "video",
        "shape": [height, width, 3],
        "names": ["height", "width", "channels"],
        "info": {**{f"video.{name}": value for name, value in told.items()}, "has_audio": False},
    }


def _tasks_table(tasks: list[str]) -> pa.Table:
    """LeRobot reads it with pandas, and wants the texts as the index."""
    kinds = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
    columns = [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": numpy_kind, "metadata": None}
        for name, (kind, numpy_kind) in kinds.items()
    ]
    pandas = {"index_columns": ["task"], "column_indexes": [], "columns": columns}
    return pa.table({"task_index": range(len(tasks)), "task": tasks}, metadata={"pandas": json.dumps(pandas)})
