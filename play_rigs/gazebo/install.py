"""Finds an installed Gazebo, or installs conda-forge's into the cache. Run as a module, it does just that."""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from play_core.errors import BadInput, PlayError
from play_core.extras import require
from play_core.resources import cache_dir
from play_rigs import conda_install
from play_rigs.assets.cache import digest_of
from play_rigs.gazebo import worker

PYTHON_VARIABLE = "ROBOT_PLAY_GAZEBO_PYTHON"

_SPECS = (
    "gz-sim-python=10.1",
    "gz-transport-python",
    "gz-msgs-python",
    "gz-math-python",
    "sdformat-python",
    "python=3.11",
    "sqlite>=3.40",  # An older one overwrites the library that GDAL needs.
)
# The window, the older renderer, video, the command line and map formats: most of the download.
_UNUSED = ("libgz-gui", "qt6-main", "ogre", "openscenegraph", "ffmpeg", "ruby", "libgdal")
_PROBE_DEADLINE_S = 120
_INSTALL_DEADLINE_S = 3600
_PROGRESS_S = 15


@dataclass(frozen=True)
class Gazebo:
    """An installation: its release's name, the Python that has its bindings, and the variables for that."""

    release: str
    python: Path
    variables: dict[str, str] = field(repr=False)


def find_gazebo() -> Gazebo | None:
    """The user's own, or else the cache's. Raises BadInput if the user names one that is unusable."""
    if named := os.environ.get(PYTHON_VARIABLE):
        python = Path(shutil.which(Path(named).expanduser()) or named).absolute()
        if isinstance(found := _probe(python, _variables(python)), str):
            raise BadInput(
                f"{PYTHON_VARIABLE}: {named} has no bindings of Gazebo {' or '.join(worker.RELEASES)} "
                f"({found}); name a Python that has, or unset it"
            )
        return found
    for python in _pythons():
        if isinstance(found := _probe(python, _variables(python)), Gazebo):
            return found
    return _own() if _is_installed() else None


def ensure_gazebo() -> Gazebo:
    """As `find_gazebo`, but installs one if there is none, and reports progress on stderr."""
    if found := find_gazebo():
        return found
    require("Gazebo", "rattler")
    folder = _prefix().parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                _say("Waiting for another process that is installing Gazebo.")
                # Its holder gives up at the deadline.
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_installed():
                _install(lock.fileno())
    except OSError as error:
        raise PlayError(f"cannot write {folder}: {error}; set ROBOT_PLAY_CACHE to another folder") from error
    return _own()


def _install(lock: int) -> None:
    """The stamp is written last. What an interrupted run had downloaded is used again."""
    prefix, downloads = _prefix(), _prefix().with_name("downloads")
    _say(f"Installing Gazebo from conda-forge into {prefix}. It is kept for next time.")
    _stamp().unlink(missing_ok=True)
    shutil.rmtree(prefix, ignore_errors=True)
    command = [
        sys.executable,
        "-P",
        conda_install.__file__,
        prefix,
        downloads,
        *_SPECS,
        "--without",
        *_UNUSED,
    ]
    # Its output goes to stderr, as stdout may be a command's result.
    with subprocess.Popen(
        list(map(str, command)), stdin=subprocess.DEVNULL, stdout=2, pass_fds=[lock]
    ) as process:
        try:
            failure = _follow(process)
        finally:
            process.kill()
    gazebo = _own()
    if not failure and isinstance(found := _probe(gazebo.python, gazebo.variables), str):
        failure = f"it does not load: {found}"
    if failure:
        raise PlayError(
            f"could not install Gazebo from conda-forge ({failure}); run this again to go on, name a mirror "
            f"in ROBOT_PLAY_CONDA_CHANNEL, or name a Python that has Gazebo's bindings in {PYTHON_VARIABLE}"
        )
    _stamp().write_bytes(os.fsencode(prefix))
    shutil.rmtree(downloads, ignore_errors=True)


def _follow(process: "subprocess.Popen[bytes]") -> str | None:
    started_s = time.monotonic()
    while (elapsed_s := time.monotonic() - started_s) < _INSTALL_DEADLINE_S:
        if elapsed_s >= _PROGRESS_S and not os.isatty(2):  # A terminal has the installer's own bars.
            _say(f"Still installing Gazebo, after {elapsed_s:.0f} s")
        try:
            return "the installer failed" if process.wait(_PROGRESS_S) else None
        except subprocess.TimeoutExpired:
            pass
    return f"it took over {_INSTALL_DEADLINE_S // 60} minutes"


def _prefix() -> Path:
    return cache_dir().absolute() / "gazebo" / digest_of(*_SPECS, *_UNUSED)


def _stamp() -> Path:
    return _prefix().with_suffix(".done")


def _is_installed() -> bool:
    """Conda packages have their location written into them, so a cache that has moved does not count."""
    try:
        return _stamp().read_bytes() == os.fsencode(_prefix()) and _own().python.exists()
    except OSError:
        return False


def _own() -> Gazebo:
    """Kept apart from whatever Python packages and Gazebo plug-ins the user's shell points to."""
    python = _prefix() / "bin" / "python"
    foreign = ("PYTHONPATH", "PYTHONHOME", "GZ_", "OGRE", "SDF_")
    variables = {name: value for name, value in _variables(python).items() if not name.startswith(foreign)}
    return Gazebo("Jetty", python, variables | _activation(python) | {"PYTHONNOUSERSITE": "1"})


def _pythons() -> list[Path]:
    """Where a package manager, conda or a build from source may have put the bindings."""
    folders = [Path(gz).parent] if (gz := shutil.which("gz")) else []
    if conda := os.environ.get("CONDA_PREFIX"):
        folders.append(Path(conda, "bin"))
    pythons = [*(folder / "python3" for folder in (*folders, Path("/usr/bin"))), Path(sys.executable)]
    return [python for python in dict.fromkeys(pythons) if python.exists()]


def _variables(python: Path) -> dict[str, str]:
    """The caller's, less this virtual environment's libraries if the Python is another."""
    variables = dict(os.environ)
    if sys.prefix != sys.base_prefix and not python.is_relative_to(sys.prefix):
        for name in {"LD_LIBRARY_PATH", "PYTHONPATH"} & variables.keys():
            entries = variables[name].split(os.pathsep)
            variables[name] = os.pathsep.join(e for e in entries if not Path(e).is_relative_to(sys.prefix))
    # Or the worker's neighbours could be taken for the standard library's modules.
    return _activation(python) | variables | {"PYTHONSAFEPATH": "1"}


def _activation(python: Path) -> dict[str, str]:
    """What activating a conda environment would set."""
    plugins = python.parent.parent / "lib" / "OGRE-Next"
    return {"OGRE2_RESOURCE_PATH": str(plugins)} if plugins.is_dir() else {}


def _probe(python: Path, variables: dict[str, str]) -> Gazebo | str:
    """That Python's Gazebo, or why it has none."""
    try:
        result = subprocess.run(
            [python, worker.__file__],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PROBE_DEADLINE_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    release = "".join(result.stdout.split()[-1:])
    if result.returncode == 0 and release in worker.RELEASES:
        return Gazebo(release, python, variables)
    return "".join(result.stderr.splitlines()[-1:]) or f"it ended with status {result.returncode}"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        installed = ensure_gazebo()
    except PlayError as failed:
        sys.exit(str(failed))
    except KeyboardInterrupt:
        sys.exit(130)
    print(f"Gazebo {installed.release}, through {installed.python}")
