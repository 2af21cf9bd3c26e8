"""Writes robomimic's HDF5 file."""

import json
from collections import defaultdict
from pathlib import Path

import h5py
import numpy as np

from play_core.exporting.layout import FORMAT_VERSION, Layout, signed_rows
from play_core.geometry.poses import Array, position_of, rotation_of
from play_core.play.attempt import Attempt, Result
from play_core.sensing import Observation
from play_core.store.episode import Episode

# An action of 1 is this fast. No arm that play drives is faster.
_FULL_M_S, _FULL_RAD_S = 2.0, 3.0
_GYM = 2
_VALIDATE_EVERY = 10


class RobomimicWriter:
    def __init__(self, path: Path, layout: Layout) -> None:
        self._path, self._layout = path, layout
        self._masks: dict[str, list[str]] = defaultdict(list)
        self._episodes = self._frames = 0

    def add(self, episode: Episode, attempt: Attempt, snapshots: tuple[Observation, ...] = ()) -> None:
        name, count, is_success = f"demo_{self._episodes}", len(episode), attempt.result == Result.SUCCESS
        is_last = np.arange(count) == count - 1
        # Opened anew each time, since the library's caches grow for as long as a file is open.
        with h5py.File(self._path, "a") as file:
            demo = file.create_group(f"data/{name}")
            instruction = episode.labels.get("instruction") or attempt.task
            demo.attrs.update(num_samples=count, success=is_success, task=attempt.task, attempt_id=attempt.id)
            demo.attrs["ep_meta"] = json.dumps({"lang": instruction})
            demo.update(self._actions(episode))
            demo.update(rewards=(is_last & is_success).astype(float), dones=is_last.astype(int))
            demo.update(states=np.empty((count, 0)), gap=episode.is_gap)
            demo.create_group("obs").update(
                robot0_eef_pos=position_of(episode.base_from_tcp),
                robot0_eef_quat=signed_rows(episode.base_from_tcp)[:, 3:],
                robot0_gripper_qpos=np.outer(episode.widths_m, (0.5, -0.5)),
                robot0_joint_pos=episode.joints_rad,
            )
            for camera, (width, height) in self._layout.sizes.items():
                images = demo.create_dataset(f"obs/{camera}_image", (count, height, width, 3), np.uint8)
                for row, rgb in enumerate(episode.footage[camera].images((width, height))):
                    images[row] = rgb
            _add_next(demo)
        split = "valid" if self._episodes % _VALIDATE_EVERY == _VALIDATE_EVERY - 1 else "train"
        for mask in (split, str(attempt.result), f"task_{attempt.task}"):
            self._masks[mask].append(name)
        self._episodes, self._frames = self._episodes + 1, self._frames + count

    def close(self) -> None:
        if "valid" not in self._masks and self._episodes > 1:
            self._masks["valid"].append(self._masks["train"].pop())
        fps = self._layout.fps
        scales = {
            "control_freq": fps,
            "action_scale_m": _FULL_M_S / fps,
            "action_scale_rad": _FULL_RAD_S / fps,
        }
        with h5py.File(self._path, "a") as file:
            file.attrs["robot_play_format_version"] = FORMAT_VERSION
            env_args = json.dumps({"env_name": "robot_play", "type": _GYM, "env_kwargs": scales})
            file["data"].attrs.update(total=self._frames, env_args=env_args)
            for mask, names in self._masks.items():
                file[f"mask/{mask}"] = np.array(names, "S")

    def _actions(self, episode: Episode) -> dict[str, Array]:
        """Steps from the measured pose in the base frame, as robosuite's controller takes them."""
        fps, targets, now = self._layout.fps, episode.target_poses, episode.base_from_tcp
        grip = np.where(episode.target_widths_m > 0, -1.0, 1.0)
        turns = (rotation_of(targets) * rotation_of(now).inv()).as_rotvec()
        steps = np.column_stack(
            [position_of(targets - now) * fps / _FULL_M_S, turns * fps / _FULL_RAD_S, grip]
        )
        absolute = np.column_stack([position_of(targets), _unwrapped_turns(targets), grip])
        return {"actions": steps.clip(-1, 1), "actions_abs": absolute}


def _unwrapped_turns(poses: Array) -> Array:
    """Rotation vectors of up to 2π. The usual ones flip at π, which is where a hand points down."""
    quaternions = signed_rows(poses)[:, 3:]
    sines = np.linalg.norm(quaternions[:, :3], axis=1, keepdims=True)
    return np.asarray(2 * np.arctan2(sines, quaternions[:, 3:]) * quaternions[:, :3] / sines.clip(1e-12))


def _add_next(demo: h5py.Group) -> None:
    """As views of `obs`, which take no room. The last frame is followed by itself."""
    following = demo.create_group("next_obs")
    for key, values in demo["obs"].items():
        source, view = (
            h5py.VirtualSource(".", values.name, values.shape),
            h5py.VirtualLayout(values.shape, values.dtype),
        )
        view[:-1], view[-1:] = source[1:], source[-1:]
        following.create_virtual_dataset(key, view)
