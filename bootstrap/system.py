"""What the machine lacks of the libraries, compiler and headers that the project needs."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from bootstrap.conda import ensure_conda
from bootstrap.variables import prepend
from bootstrap.venvs import Venv
from bootstrap.workspace import Workspace

# What Open3D, MuJoCo and ROS load, and the conda-forge package that has it.
LIBRARIES = {
    "libEGL.so.1": "libegl",
    "libGL.so.1": "libgl",
    "libOpenGL.so.0": "libopengl",
    "libX11.so.6": "xorg-libx11",
    "libatomic.so.1": "libgcc",
    "libidn2.so.0": "libidn2",
    "libstdc++.so.6": "libstdcxx",
    "libudev.so.1": "libudev1",
    "libusb-1.0.so.0": "libusb",
}
EGL_DRIVER_FOLDERS = "/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d"
SOFTWARE_RENDERER = "mesalib"
# No newer than the C++ library of the oldest supported system, on which what it builds has to run.
COMPILER = "gxx=12"

_PRINT_UNLOADABLE = """
import ctypes, sys
for name in sys.argv[1:]:
    try: ctypes.CDLL(name)
    except OSError: print(name)
"""


def unloadable(libraries: Iterable[str], variables: Mapping[str, str]) -> list[str]:
    """Asked of another process, since this one may have started with an environment's library path."""
    command = [sys.executable, "-I", "-S", "-c", _PRINT_UNLOADABLE, *libraries]
    return subprocess.check_output(command, env=variables, text=True).split()


def supply_libraries(workspace: Workspace, variables: dict[str, str]) -> None:
    """Install the missing libraries, and add them to `variables`."""
    specs = [LIBRARIES[name] for name in unloadable(LIBRARIES, workspace.variables)]
    folders = workspace.variables.get("__EGL_VENDOR_LIBRARY_DIRS", EGL_DRIVER_FOLDERS).split(os.pathsep)
    drivers = [Path(folder) for folder in folders if any(Path(folder).glob("*.json"))]
    if not drivers:
        specs.append(SOFTWARE_RENDERER)
    if specs:
        prefix = ensure_conda(workspace, specs)
        prepend(variables, "LD_LIBRARY_PATH", [prefix / "lib"])
        if not drivers:
            prepend(variables, "__EGL_VENDOR_LIBRARY_DIRS", [prefix / "share/glvnd/egl_vendor.d"])


def compiler_options(workspace: Workspace) -> list[str]:
    """CMake options that name a compiler, if the machine has none."""
    variables = workspace.variables
    wanted = (variables.get("CC") or "cc", variables.get("CXX") or "c++")
    if all(shutil.which(command.split()[0], path=variables.get("PATH")) for command in wanted):
        return []
    prefix = ensure_conda(workspace, [COMPILER])
    # All that this file adds is a library path, unquoted, so that nothing links where it holds a space.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        specs.unlink()
    programs = prefix / "bin"
    return [f"-DCMAKE_C_COMPILER={programs / 'gcc'}", f"-DCMAKE_CXX_COMPILER={programs / 'g++'}"]


def header_options(workspace: Workspace, venv: Venv) -> list[str]:
    """CMake options that name Python's headers, if the machine has none."""
    ask = [
        str(venv.python),
        "-I",
        "-S",
        "-c",
        "import sysconfig; print(sysconfig.get_config_var('INCLUDEPY'))",
    ]
    if Path(subprocess.check_output(ask, env=workspace.variables, text=True).strip(), "Python.h").exists():
        return []
    prefix = ensure_conda(workspace, [f"python={venv.version}"])
    return [f"-DPython3_INCLUDE_DIR={prefix}/include/python{venv.version}"]
