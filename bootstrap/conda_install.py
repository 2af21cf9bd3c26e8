"""`conda_install.py PREFIX DOWNLOADS SPEC...`, run on the installers' Python, which has py-rattler."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def main(prefix: Path, downloads: Path, specs: list[str]) -> None:
    print("Solving", flush=True)
    records = await solve(
        [os.environ.get("ROBOT_PLAY_CONDA_CHANNEL") or "conda-forge"],
        specs,
        gateway=Gateway(cache_dir=downloads / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    print(
        f"Fetching {len(records)} packages, {sum(record.size or 0 for record in records) / 1e6:.0f} MB",
        flush=True,
    )
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    # rattler's threads can still call into Python while it shuts down, which crashes it.
    os._exit(0)
