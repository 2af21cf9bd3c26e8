"""A cache on disk for dataclasses of arrays, in npz files. Nothing is pickled."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from play_core.errors import BadInput, PlayError
from play_core.files import write_atomically
from play_core.geometry.poses import Array

_FORMAT_VERSION = 1
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset, "dict": dict}


def digest_of_files(files: Iterable[Path], text: str = "") -> str:
    digest = hashlib.sha1(text.encode(), usedforsecurity=False)
    for file in files:
        # A file that cannot be read is reported by whatever needs it.
        with suppress(OSError):
            digest.update(
                hashlib.sha1(file.read_bytes(), usedforsecurity=False).digest()
                + file.name.encode(errors="replace")
            )
    return digest.hexdigest()


class Archive:
    """Holds instances of `classes`, arrays, JSON's scalars, and tuples, frozensets and dicts of them.

    An entry that is damaged is made again, and one that cannot be written is done without.
    """

    def __init__(self, folder: Path, classes: Iterable[type]) -> None:
        self._folder = folder
        self._classes = {one.__name__: one for one in classes}

    def path_of(self, key: str) -> Path:
        return self._folder / f"{key}.v{_FORMAT_VERSION}.npz"

    def get(self, key: str, make: Callable[[], Any]) -> Any:
        with suppress(BadInput):
            return self.read(self.path_of(key))
        value = make()
        with suppress(OSError, PlayError):
            self.write(key, value)
        return value

    def read(self, path: Path) -> Any:
        """Raises BadInput."""
        try:
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
            return self._decode(json.loads(arrays["tree"].tobytes()), arrays)
        except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile):
            raise BadInput(f"{path}: is damaged, or of another kind") from None

    def write(self, key: str, value: Any) -> None:
        kept = dict[str, Any]()
        tree, content = json.dumps(self._encode(value, kept)), io.BytesIO()
        np.savez(content, tree=np.frombuffer(tree.encode(), np.uint8), **kept)
        self._folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path_of(key), content.getvalue())

    def _encode(self, value: Any, arrays: dict[str, Array]) -> Any:
        kind = type(value).__name__
        if isinstance(value, np.ndarray):
            # An array that several objects share is stored once.
            arrays[name := f"array{id(value)}"] = value
            return ["array", name]
        if kind in self._classes:
            return [kind, [self._encode(getattr(value, field.name), arrays) for field in fields(value)]]
        if kind in _CONTAINERS:
            return [
                kind,
                [self._encode(item, arrays) for item in (value.items() if kind == "dict" else value)],
            ]
        return ["scalar", value.item() if isinstance(value, np.generic) else value]

    def _decode(self, node: Any, arrays: dict[str, Array]) -> Any:
        kind, content = node
        if kind in ("array", "scalar"):
            return arrays[content] if kind == "array" else content
        items = [self._decode(item, arrays) for item in content]
        return _CONTAINERS[kind](items) if kind in _CONTAINERS else self._classes[kind](*items)
