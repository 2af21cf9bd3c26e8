from dataclasses import dataclass

import numpy as np
import pytest

from play_core.archive import Archive


@dataclass
class Note:
    points: np.ndarray
    rest: tuple


def make():
    return Note(np.arange(3, dtype=np.float16), (frozenset({1}), {2: None}, "text", np.float32(0.5)))


def test_an_entry_is_made_once_and_read_back_whole(tmp_path):
    Archive(tmp_path, [Note]).get("key", make)
    note = Archive(tmp_path, [Note]).get("key", pytest.fail)
    assert (note.points.tolist(), note.points.dtype, note.rest) == ([0, 1, 2], np.float16, make().rest)


@pytest.mark.parametrize("kept", [0, 10, 300])
def test_a_damaged_entry_is_made_again(tmp_path, kept):
    archive = Archive(tmp_path, [Note])
    archive.get("key", make)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    assert archive.get("key", lambda: "anew") == "anew"


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert Archive(tmp_path / "file" / "cache", [Note]).get("key", make).rest == make().rest
