"""Whether a real arm may move. It is kept in a file, so that it outlasts every process.

Only the standard library is used, so that `stop` starts at once.
"""

import fcntl
import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from play_core.errors import BadInput, PlayError

_FORMAT_VERSION = 1
NEVER_ENABLED = "it has not been enabled"


@dataclass
class _Record:
    """`boot` is the boot in which the arm was enabled, and `user` what has moved it since."""

    arm: str
    halt: str = NEVER_ENABLED
    boot: str = ""
    user: str = ""
    reflex_stamps_s: list[float] = field(default_factory=list)
    format_version: int = _FORMAT_VERSION


def state_dir() -> Path:
    default = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "robot_play"
    return Path(os.environ.get("ROBOT_PLAY_STATE") or default)


def known_latches() -> list["Latch"]:
    """One for every arm that this account has enabled."""
    return [Latch(record.arm) for file in sorted(state_dir().glob("*.json")) if (record := _read(file))]


class Latch:
    """An enable serves the first `user` to move the arm, through its restarts, until a halt or a reboot.

    Whatever goes wrong with the file, the arm may not move.
    """

    def __init__(self, arm: str, user: str = "") -> None:
        self.arm = arm
        self._user = user
        self._file = state_dir() / f"{hashlib.sha256(arm.encode()).hexdigest()[:16]}.json"
        self._boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()

    def reason(self) -> str | None:
        """Why the arm may not move; None if it may."""
        return self._reason(self._record())

    def is_enabled_for_anyone(self) -> bool:
        return not self._record().halt

    def take(self) -> str | None:
        """As `reason`, and an enable that nothing has used yet becomes this user's."""
        if (record := self._record()).user or self._reason(record):
            return self._reason(record)
        with self._changing() as record:
            if not (reason := self._reason(record)):
                record.user = self._user
        return reason

    def enable(self) -> None:
        with self._changing() as record:
            record.halt, record.boot, record.user, record.reflex_stamps_s = "", self._boot, "", []

    def halt(self, reason: str) -> None:
        """An earlier halt keeps its reason."""
        try:
            with self._changing() as record:
                if record.halt in ("", NEVER_ENABLED):
                    record.halt = f"{reason} at {time.strftime('%H:%M:%S on %Y-%m-%d')}"
        except PlayError:
            # A full disk must not keep the arm enabled. On one that is read-only, `reason` refuses anyway.
            with suppress(OSError):
                self._file.unlink()

    def note_reflex(self, most: int, window_s: float) -> None:
        """Halt if this makes `most` within the window."""
        now_s = time.time()
        with self._changing() as record:
            record.reflex_stamps_s = [
                *(one for one in record.reflex_stamps_s if now_s - one < window_s),
                now_s,
            ]
        if len(record.reflex_stamps_s) >= most:
            self.halt(f"it had {most} reflexes within {window_s / 60:g} minutes, the last")

    @contextmanager
    def sole_use(self) -> Iterator[None]:
        """Keep other commands from this arm. The lock ends with the process, however that ends."""
        with self._lock(".use") as descriptor:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadInput(f"{self.arm}: another command is using this arm; end it first") from None
            yield

    def _reason(self, record: _Record) -> str | None:
        if record.halt:
            return record.halt
        if record.boot != self._boot:
            return "the computer has restarted since it was enabled"
        if not os.access(self._file.parent, os.W_OK):
            return f"{self._file.parent} cannot be written, so no halt could be kept"
        if self._user and record.user not in ("", self._user):
            return f"it was last enabled for {record.user}"
        return None

    def _record(self) -> _Record:
        return _read(self._file) or _Record(self.arm)

    @contextmanager
    def _changing(self) -> Iterator[_Record]:
        # No fsync: it would delay a stop, and losing power ends an enable anyway.
        with self._lock(".lock") as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield (record := self._record())
            partial = self._file.with_suffix(".new")
            try:
                partial.write_text(json.dumps(asdict(record)), encoding="utf-8")
                partial.replace(self._file)
            except OSError as error:
                raise PlayError(f"{self._file}: cannot be written: {error.strerror}") from None

    @contextmanager
    def _lock(self, suffix: str) -> Iterator[int]:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self._file.with_suffix(suffix), os.O_RDONLY | os.O_CREAT, 0o666)
        except OSError as error:
            raise PlayError(
                f"{self._file.parent}: cannot be written: {error.strerror}; set ROBOT_PLAY_STATE to a folder"
            ) from None
        try:
            yield descriptor
        finally:
            os.close(descriptor)


def _read(file: Path) -> _Record | None:
    try:
        record = _Record(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    is_whole = isinstance(record.halt, str) and isinstance(record.reflex_stamps_s, list)
    return record if is_whole and record.format_version == _FORMAT_VERSION else None
