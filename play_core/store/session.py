"""The folder of a play session. docs/sessions.md describes it."""

import fcntl
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from play_core.errors import BadInput
from play_core.files import list_folder, read_yaml, write_atomically
from play_core.play.attempt import Attempt, Verdict
from play_core.policy import LEARNED
from play_core.resources import project_version
from play_core.store.database import Database, Row
from play_core.store.queries import QueryLog

FORMAT_VERSION = 1

_PACKAGES = (
    "mcap", "mink", "mujoco", "numpy", "open3d-cpu", "opencv-python-headless", "ros-rclpy",
    "rosbags", "scipy", "toppra", "torch", "transformers",
)  # fmt: skip

POLICY = "policy"
"""The event of a policy that takes over from any other. Its detail is its file's stem, or else empty."""


class Session:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "session.yaml"
        self.database = Database(folder / "attempts.sqlite")
        self.queries = QueryLog(self.database.path)
        self.bags = folder / "bags"
        self.promoted = folder / "demos"
        self.policies = folder / "policies"
        self.pause_file = folder / "paused"
        self.stop_file = folder / "stopped"

    @property
    def exists(self) -> bool:
        return self.file.is_file()

    def read(self) -> dict[str, Any]:
        """The description of the latest run. Raises BadInput unless this is a session that we can read."""
        if not self.exists:
            problem = (
                f"is no play session: it has no {self.file.name}"
                if self.folder.exists()
                else "no such folder"
            )
            raise BadInput(f"{self.folder}: {problem}")
        content = read_yaml(self.file)
        if (version := content.get("format_version")) is None:
            raise BadInput(f"{self.file}: is damaged; the table runs in {self.database.path.name} has a copy")
        if version != FORMAT_VERSION:
            raise BadInput(
                f"{self.file}: format_version: is {version}, and this release reads {FORMAT_VERSION}; "
                "upgrade robot_play"
            )
        return content

    def check_writable(self) -> None:
        """Raise BadInput if play may not begin here. Changes nothing."""
        if self.folder.exists():
            if not self.exists and any(
                not path.name.startswith(self.database.path.name) for path in list_folder(self.folder)
            ):
                raise BadInput(f"{self.folder}: holds other files and no play session; choose another --out")
            with self.locked():
                pass

    def begin_run(self, description: Mapping[str, Any]) -> None:
        """Create the session if need be, and record what this run plays with."""
        content = {"format_version": FORMAT_VERSION, **description, "packages": _versions()}
        self.check_writable()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self.locked():
                self.database.create(may_be_new=not self.exists)
                self.queries.create()
                self.pause_file.unlink(missing_ok=True)
                self.stop_file.unlink(missing_ok=True)
                self.database.add_run(content)
                write_atomically(self.file, yaml.safe_dump(content, sort_keys=False, allow_unicode=True))
        except OSError as error:
            raise BadInput(
                f"{self.folder}: cannot be written: {error.strerror}; choose another --out"
            ) from None

    def attempts(self) -> list[Attempt]:
        return [row.attempt for row in self.database.rows()]

    def bag_of(self, number: int, attempt_id: str) -> Path:
        return self.bags / f"{number:06}_{attempt_id[:8]}"

    def bag_folders(self) -> list[Path]:
        """In order, with any that is open or has no row."""
        return sorted(self.bags.glob("[0-9]*_*"))

    def latest_policy(self) -> str | None:
        """Its name, as attempts have it in place of a demo's."""
        named = self.database.events(POLICY)
        return LEARNED + named[-1] if named and self.policy_file(named[-1]).is_file() else None

    def policy_file(self, name: str) -> Path:
        return self.policies / f"{name}.safetensors"

    def change_verdict(self, attempt: Attempt) -> None:
        self._label(self.database.change_verdict(attempt))

    def override(self, attempt_id: str, verdict: Verdict | None) -> Row:
        """With None, the judge's verdict holds again."""
        return self._label(self.database.override(attempt_id, verdict))

    def _label(self, row: Row) -> Row:
        from play_core.store.bag import change_result

        # The row is what counts. The label is for those who have only the bag.
        with suppress(OSError, BadInput, KeyError):
            change_result(self.folder / row.bag, row.attempt.result)
        return row

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. The lock ends with the process, however that ends."""
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadInput(
                    f"{self.folder}: another play is writing here; stop it, or choose another --out"
                ) from None
            yield
        finally:
            os.close(descriptor)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "robot_play": project_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
