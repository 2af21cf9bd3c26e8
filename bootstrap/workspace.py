"""The `.run/` folder, and the rule by which each step of set-up is done once."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bootstrap.progress import run_logged, say


def fingerprint(*facts: str, files: Iterable[Path] = ()) -> str:
    """Changes with the facts and the files' names and contents, but not with the files' age or a move."""
    digest = hashlib.sha256(repr(facts).encode())
    for file in sorted(files):
        digest.update(repr((file.parent.name, file.name)).encode())
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:16]


def remove(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)


class Workspace:
    """A project's `.run/` folder. `variables` are the caller's, less those of any of our environments."""

    def __init__(self, project: Path, variables: Mapping[str, str]) -> None:
        self.project = project
        self.variables = variables
        self.folder = project / ".run"
        self.locks = project / "locks"
        self._lock_descriptors: list[int] = []

    def ensure(self, stamp: Path, key: str, title: str, action: Callable[[], None], makes: Path) -> None:
        """Call `action`, unless it has run to its end for this `key` and what it `makes` is still there.

        The stamp is absent while the action runs, so an action that is cut short is called again, and has
        to cope with what it left behind. A step that is done takes no lock and writes nothing.
        """

        def is_done() -> bool:
            try:
                return stamp.read_text() == key and makes.exists()
            except FileNotFoundError:
                return False

        if is_done():
            return
        with self._exclusive():
            if is_done():
                return
            say(title)
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.unlink(missing_ok=True)
            action()
            stamp.write_text(key)

    def run(self, *command: str | Path, variables: Mapping[str, str] | None = None) -> None:
        """Run one command of a step.

        It inherits the lock: if set-up is killed and the command lives on, the next set-up waits for it.
        """
        scratch = self.folder / "tmp"
        # /tmp is often too small for PyTorch's CUDA libraries.
        variables = {**(variables or self.variables), "TMPDIR": str(scratch)}
        run_logged(command, self.folder / "setup.log", variables, scratch, self._lock_descriptors)

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        if self._lock_descriptors:
            yield
            return
        self.folder.mkdir(exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say("waiting for another set-up of this project to finish")
                fcntl.flock(lock, fcntl.LOCK_EX)
            remove(self.folder / "tmp")
            (self.folder / "tmp").mkdir()
            self._lock_descriptors = [lock.fileno()]
            try:
                yield
            finally:
                self._lock_descriptors = []
