"""`conda_install.py PREFIX DOWNLOADS SPEC... [--without NAME...]`: installs packages from conda-forge.

A script that needs only py-rattler, since `./run` also uses it before the project is set up.
"""

import argparse
import asyncio
import ctypes
import os
import re
import signal
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

_PR_SET_PDEATHSIG = 1


def needed(depends: Mapping[str, Iterable[str]], specs: Iterable[str], without: Collection[str]) -> set[str]:
    """The packages that `specs` lead to, other than through those in `without`."""
    found: set[str] = set()
    waiting = list(specs)
    while waiting:
        name = re.split(r"[^\w.+-]", waiting.pop())[0]
        if name in depends and name not in found and name not in without:
            found.add(name)
            waiting += depends[name]
    return found


async def _install(prefix: Path, downloads: Path, specs: list[str], without: list[str]) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    print("Solving", flush=True)
    records = await solve(
        [os.environ.get("ROBOT_PLAY_CONDA_CHANNEL") or "conda-forge"],
        specs,
        gateway=Gateway(cache_dir=downloads / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    if without:
        names = needed({record.name.normalized: record.depends for record in records}, specs, without)
        records = [record for record in records if record.name.normalized in names]
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Fetching {len(records)} packages, {megabytes:.0f} MB", flush=True)
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())


def main() -> int:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    parser = argparse.ArgumentParser()
    parser.add_argument("prefix", type=Path)
    parser.add_argument("downloads", type=Path)
    parser.add_argument("specs", nargs="+")
    parser.add_argument("--without", nargs="*", default=[])
    try:
        asyncio.run(_install(**vars(parser.parse_args())))
    except Exception as error:  # rattler's errors share no base class.
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # rattler's threads can still call into Python while it shuts down, which crashes it.
    os._exit(main())
