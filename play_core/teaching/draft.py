"""A demo in the making. It is on disk from the first views on, where play does not look, until it is kept."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from play_core.demos.demo import FINAL_FOLDER, TRAJECTORY_FILE, Demo, read_demo
from play_core.demos.images import encode_png
from play_core.demos.task import TASK_FILE, TaskFile, write_task
from play_core.demos.trajectory import Trajectory, read_trajectory, write_trajectory
from play_core.demos.views import write_observation
from play_core.errors import BadInput
from play_core.files import load_yaml
from play_core.geometry.poses import Array
from play_core.sensing import Observation
from play_core.staging import staged
from play_core.teaching.descriptions import check_task_name

# In a folder of their own, or the demo's reader might take them for a camera's files.
RECORDING = Path("taught/recording.csv")
WAYPOINTS = Path("taught/waypoints.png")
REPLAY = Path("taught/replay.png")


class Draft:
    """The next demo of one task. Each step is on disk whole or not at all, so a later run can go on."""

    def __init__(self, tasks_folder: Path, name: str) -> None:
        """Raises BadInput. Writes nothing."""
        check_task_name(name)
        self.task_folder = tasks_folder / name
        self._root = tasks_folder / ".teaching" / name
        self.folder = self._root / "demos" / "demo_0"
        if (tasks_folder / TASK_FILE).exists():
            raise BadInput(f"--tasks: {tasks_folder} is one task's folder; give the folder above it")
        for folder in (self.task_folder / "demos", self._root):
            existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
            if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
                raise BadInput(f"{existing}: is not a folder that can be written to; choose another --tasks")

    @property
    def is_recorded(self) -> bool:
        return (self.folder / RECORDING).exists()

    @property
    def has_final_views(self) -> bool:
        return (self.folder / FINAL_FOLDER).exists()

    def description(self) -> TaskFile | None:
        """The task's own file, or else the one that a recorded draft was made with. Raises BadInput."""
        for folder in (self.task_folder, self._root) if self.is_recorded else (self.task_folder,):
            if (folder / TASK_FILE).exists():
                return load_yaml(TaskFile, folder / TASK_FILE)
        return None

    def begin(self, task: TaskFile, first: Observation) -> None:
        self.discard()
        write_task(self._root, task.instruction, task.needs, task.gives)
        write_observation(self.folder, first)
        (self.folder / RECORDING).parent.mkdir()

    def save_recording(self, recorded: Trajectory) -> None:
        write_trajectory(self.folder / RECORDING, recorded)

    def recording(self) -> Trajectory:
        return read_trajectory(self.folder / RECORDING)

    def save_trajectory(self, trajectory: Trajectory) -> Demo:
        """The demo as play will read it."""
        write_trajectory(self.folder / TRAJECTORY_FILE, trajectory)
        return read_demo(self.folder)

    def save_final_views(self, final: Observation) -> None:
        partial = self.folder / f".{FINAL_FOLDER}"
        shutil.rmtree(partial, ignore_errors=True)
        write_observation(partial, final)
        partial.rename(self.folder / FINAL_FOLDER)

    def save_picture(self, name: Path, rgb: Array) -> Path:
        path = self.folder / name
        path.write_bytes(encode_png(rgb))
        return path

    def keep(self) -> Path:
        """Make it the task's next demo, and return that folder. A new task appears with its first demo."""
        demos = self.task_folder / "demos"
        kept = demos / f"demo_{_next_number(demos)}"
        if not self.task_folder.exists():
            _put(self._root, self.task_folder)
        else:
            if demos.exists():
                _put(self.folder, kept)
            else:
                _put(self.folder.parent, demos)
            if not (self.task_folder / TASK_FILE).exists():
                _put(self._root / TASK_FILE, self.task_folder / TASK_FILE)
        self.discard()
        return kept

    def discard(self) -> None:
        # First, so that half a removal does not look like a draft to go on with.
        (self.folder / RECORDING).unlink(missing_ok=True)
        shutil.rmtree(self._root, ignore_errors=True)
        with suppress(OSError):
            self._root.parent.rmdir()


def _next_number(demos: Path) -> int:
    names = [path.name for path in demos.iterdir()] if demos.exists() else []
    return max(
        (int(match[1]) + 1 for name in names if (match := re.fullmatch(r"demo_(\d+)", name))), default=0
    )


def _put(source: Path, target: Path) -> None:
    with staged(target) as draft:
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, draft)
