"""What is past a limit in docs/formats.md is refused before it is built."""

import struct
import zlib

import pytest

from play_core.demos.images import read_image
from play_core.demos.trajectory import COLUMNS, read_trajectory
from play_core.errors import BadInput
from play_core.files import read_yaml

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def rows(times_s):
    return "\n".join([",".join(COLUMNS), *(f"{time_s},0.5,0,0.3,1,0,0,0,0.08" for time_s in times_s)])


def png_header(side):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
        + chunk(b"IDAT")
    )


PAST_THE_LIMITS = {
    "32 levels": (read_yaml, "a: " + "[" * 5000 + "]" * 5000),
    "200,000 values": (read_yaml, ALIASES),
    "with its aliases": (read_yaml, "a: &a [*a]"),
    "4 MB": (read_yaml, "#" * 4_000_001),
    "1800 s": (read_trajectory, rows(range(1802))),
    "limit is 200,000": (read_trajectory, rows([0] * 200_001)),
    "52 megapixels": (read_image, png_header(7300)),
    "megapixels": (read_image, png_header(60_000)),
}


@pytest.mark.parametrize("limit", PAST_THE_LIMITS)
def test_the_limit_is_named(tmp_path, limit):
    read, content = PAST_THE_LIMITS[limit]
    (path := tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(BadInput, match=limit):
        read(path)


def test_what_is_just_within_is_read(tmp_path):
    (path := tmp_path / "file").write_text(rows(range(1801)))
    assert read_trajectory(path).times_s[-1] == 1800
    path.write_text("a: " + "[" * 31 + "]" * 31)
    assert list(read_yaml(path)) == ["a"]
