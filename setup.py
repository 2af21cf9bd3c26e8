"""Makes pip build the ROS package with CMake. Everything else about the package is in pyproject.toml."""

import os
import shutil
import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path
from subprocess import check_call
from typing import ClassVar

from setuptools import Command, Distribution, setup
from setuptools.command.sdist import sdist

PROJECT = Path(__file__).resolve().parent
sys.path.insert(0, str(PROJECT))

from bootstrap import interfaces  # noqa: E402
from bootstrap.sourced import find_sourced_ros  # noqa: E402
from bootstrap.variables import ROS_WHEELS_READY, prepend  # noqa: E402

SOURCED_ROS = find_sourced_ros(os.environ)


def build_requirements() -> list[str]:
    """Generated code only works with the release of ROS that generated it, so pin that as the extra does."""
    content = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))
    groups, extras = content["dependency-groups"], content["project"]["optional-dependencies"]
    return [*groups["build"], *([] if SOURCED_ROS else [*groups["build-ros"], *extras["ros"]])]


def build_variables() -> dict[str, str]:
    variables = {**os.environ, ROS_WHEELS_READY: "1"}
    if SOURCED_ROS:
        # pip's isolation has replaced PYTHONPATH, and so hidden ROS's generators and what they import.
        variables["PYTHONPATH"] = str(SOURCED_ROS.packages)
    else:
        import ament_package

        prefix = Path(ament_package.__file__).parents[4]
        prepend(variables, "AMENT_PREFIX_PATH", [prefix])
        prepend(variables, "LD_LIBRARY_PATH", [prefix / "lib"])
    return interfaces.with_cmake_path(variables)


class InstallRosPackage(Command):
    """Stands in for `install_data`, since a wheel's data folder is unpacked into the prefix."""

    user_options: ClassVar[list[tuple[str, str, str]]] = []
    install_dir: str | None

    def initialize_options(self) -> None:
        self.install_dir = None

    def finalize_options(self) -> None:
        self.set_undefined_options("install", ("install_data", "install_dir"))

    def run(self) -> None:
        import cmake

        # The script on PATH needs the PYTHONPATH that pip set.
        program = Path(cmake.CMAKE_BIN_DIR, "cmake")
        prefix, variables = Path(str(self.install_dir)).resolve(), build_variables()
        python, version = Path(sys.executable), sysconfig.get_python_version()
        with tempfile.TemporaryDirectory() as tree:
            configure = interfaces.configure_arguments(PROJECT, Path(tree), prefix, python, version)
            check_call([program, *configure, "-DROBOT_PLAY_PYTHON=bin/python"], env=variables)
            check_call([program, "--build", tree, "--target", "install"], env=variables)
        # pip would take these for second installations.
        for info in interfaces.python_folder(prefix, version).glob("*.egg-info"):
            shutil.rmtree(info)


class SourcesWithRosPackage(sdist):
    def make_distribution(self) -> None:
        built_from = [*interfaces.sources(PROJECT), *PROJECT.glob("bootstrap/*.py")]
        files = [*(file.relative_to(PROJECT) for file in built_from), *interfaces.live_files(PROJECT)]
        self.filelist.extend(map(str, files))
        super().make_distribution()


class RosDistribution(Distribution):
    """Compiled, and with data. Editable installations ask `has_data`, and others `has_data_files`."""

    def has_data_files(self) -> bool:
        return True

    has_data = has_ext_modules = has_data_files


setup(
    distclass=RosDistribution,
    cmdclass={"install_data": InstallRosPackage, "sdist": SourcesWithRosPackage},
    setup_requires=build_requirements(),
)
