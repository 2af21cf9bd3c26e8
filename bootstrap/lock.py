"""`./run lock`: resolves pyproject.toml with uv and writes `locks/`. Runs on the installers' Python."""

import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[1]
LOCKS = PROJECT / "locks"
HEADER = "# Written by `./run lock` from pyproject.toml.\n"
TORCH_VERSION = "2.13.0"
# torch and what only its CUDA build needs.
TORCH_FAMILY = re.compile(r"torch|triton|cuda-.*|nvidia-.*")
# Each hash that is left out is a line less to review.
USABLE_WHEEL = re.compile(r"-(py[\d.py]+-none|cp3\d+-abi3|cp31\d-cp31\d)-(any|.*manylinux\w+x86_64)\.whl$")
EVERYWHERE = (
    "python_full_version < '3.15'",
    "implementation_name == 'cpython'",
    "platform_machine == 'x86_64'",
    "platform_python_implementation == 'CPython'",
    "sys_platform == 'linux'",
)

Package = dict[str, Any]


def main(upgrade: bool) -> None:
    content = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))
    extras, groups = content["project"]["optional-dependencies"], content["dependency-groups"]
    common = [
        *content["project"]["dependencies"],
        # ROS may be sourced instead, and Rerun has an environment of its own.
        *(one for name in extras if name not in ("ros", "view") for one in extras[name]),
        *groups["build"],
        f"torch=={TORCH_VERSION}",
    ]

    def lock(name: str, requirements: Sequence[str], oldest_python: str, supplied: str = "") -> None:
        print(f"locks/{name}.txt", file=sys.stderr)
        kept = [] if upgrade else sorted(LOCKS.glob(f"{name}.*txt"))
        write(
            name, [entry for entry in resolve(requirements, oldest_python, kept) if entry["name"] != supplied]
        )

    lock("tools", groups["tools"], "3.10")
    lock("default", [*common, *extras["ros"], *groups["build-ros"]], "3.11")
    # A sourced ROS 2 keeps its own numpy: 1.26 on Ubuntu 24.04, 2.3 on 26.04.
    lock("sourced-numpy1", [*common, "numpy==1.26.*"], "3.11", supplied="numpy")
    lock("sourced-numpy2", [*common, "numpy==2.3.*"], "3.11", supplied="numpy")
    for name, requirements in groups.items():
        if name.startswith("env-"):
            lock(name, requirements, "3.11")


def resolve(requirements: Sequence[str], oldest_python: str, kept: Sequence[Path]) -> list[Package]:
    """One resolution for every supported Python. It stays with the versions in `kept` where it can."""
    supported = " and ".join(EVERYWHERE)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "requirements.in").write_text("\n".join(requirements))
        (folder / "pyproject.toml").write_text(f'[tool.uv]\nenvironments = ["{supported}"]\n')
        (folder / "pins.txt").write_text("".join(file.read_text() for file in kept))
        uv = [
            sys.executable,
            "-m",
            "uv",
            "pip",
            "compile",
            "--quiet",
            "--universal",
            "--fork-strategy=fewest",
        ]
        uv += [f"--python-version={oldest_python}", "requirements.in"]
        # uv keeps the versions that are in its output file, but only pylock.toml names the wheels.
        for output in (["--output-file=pins.txt"], ["--constraints=pins.txt", "--output-file=pylock.toml"]):
            if status := subprocess.run([*uv, *output], cwd=folder, check=False).returncode:
                sys.exit(status)
        packages: list[Package] = tomllib.loads((folder / "pylock.toml").read_text())["packages"]
    always = {*EVERYWHERE, f"python_full_version >= '{oldest_python}'"}
    return [{**package, "marker": simplify(package.get("marker", ""), always)} for package in packages]


def simplify(marker: str, always: set[str]) -> str:
    """Keep only the conditions that tell supported machines apart."""
    cases = (case.strip("()").split(" and ") for case in marker.split(" or "))
    return " or ".join(" and ".join(term for term in case if term not in always) for case in cases)


def write(name: str, packages: Sequence[Package]) -> None:
    hashed, unhashed = [], []
    for package in packages:
        pin = " ; ".join(filter(None, [f"{package['name']}=={package['version']}", package["marker"]]))
        if TORCH_FAMILY.fullmatch(package["name"]):
            unhashed.append(pin + "\n")
        else:
            hashed.append(" \\\n    --hash=sha256:".join([pin, *hashes(package)]) + "\n")
    (LOCKS / f"{name}.txt").write_text("".join([HEADER, *hashed]))
    torch = LOCKS / f"{name}.torch.txt"
    torch.unlink(missing_ok=True)
    if unhashed:
        torch.write_text("".join([HEADER, *unhashed]))


def hashes(package: Package) -> list[str]:
    """Of the wheels for x86_64 Linux, or of the source where there is none."""
    wheels = [wheel for wheel in package.get("wheels", []) if USABLE_WHEEL.search(wheel["url"])]
    files = wheels or [package["sdist"]]
    return sorted({file["hashes"]["sha256"] for file in files})


if __name__ == "__main__":
    main(upgrade="--upgrade" in sys.argv)
