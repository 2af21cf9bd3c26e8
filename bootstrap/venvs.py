"""Virtual environments that can be moved, and mended after an interrupted installation."""

import csv
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from bootstrap.workspace import Workspace, remove

# A line of shell that Python reads as a string: it runs the script on the Python that lies beside it.
_MOVABLE_HEADER = b"""#!/bin/sh
'''exec' "$(dirname -- "$(readlink -f -- "$0")")/python" "$0" "$@"
' '''
"""
# pip writes the second form when the path is long or holds a space.
_PIP_HEADER = re.compile(rb"#!/.*/bin/python[\d.]*\n|#!/bin/sh\n'''exec' \"?/.*\n' '''\n")


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@dataclass(frozen=True)
class Venv:
    folder: Path

    @property
    def bin(self) -> Path:
        return self.folder / "bin"

    @property
    def python(self) -> Path:
        return self.bin / "python"

    @property
    def site_packages(self) -> Path:
        return next(self.folder.glob("lib/python3.*")) / "site-packages"

    @property
    def version(self) -> str:
        """Such as `3.12`."""
        return self.site_packages.parent.name.removeprefix("python")

    @property
    def sees_system_packages(self) -> bool:
        return "include-system-site-packages = true" in (self.folder / "pyvenv.cfg").read_text()

    def create(self, workspace: Workspace, python: Path, version: str, system_packages: bool = False) -> None:
        """Base the environment on `python`. Packages that are there stay if they are for the same version."""
        if not (self.folder / "lib" / f"python{version}").is_dir():
            remove(self.folder)
        for link in self.bin.glob("python*"):
            link.unlink()
        options = ["--system-site-packages"] if system_packages else []
        workspace.run(python, "-I", "-m", "venv", "--without-pip", *options, self.folder)

    def installed(self) -> set[str]:
        return {canonical(info.name.split("-")[0]) for info in self.site_packages.glob("*.dist-info")}

    def forget_broken_packages(self) -> None:
        """Make pip install again whatever it was killed in the middle of, which it would take as done."""
        for stashed in self.site_packages.glob("~*/"):
            shutil.rmtree(stashed, ignore_errors=True)
        for info in self.site_packages.glob("*.dist-info"):
            if not _is_whole(info):
                remove(info)

    def make_scripts_movable(self) -> None:
        for script in self.bin.iterdir():
            if script.is_symlink() or not script.is_file():
                continue
            content = script.read_bytes()
            if header := _PIP_HEADER.match(content):
                draft = self.folder / "script.tmp"
                draft.write_bytes(_MOVABLE_HEADER + content[header.end() :])
                draft.chmod(0o755)
                draft.replace(script)


def _is_whole(info: Path) -> bool:
    # pip writes INSTALLER once it has unpacked every file.
    if not ((info / "INSTALLER").exists() and (info / "RECORD").exists()):
        return False
    with (info / "RECORD").open(newline="", encoding="utf-8") as record:
        return all((info.parent / row[0]).exists() for row in csv.reader(record) if row and row[1])
