"""What set-up makes of the machine: a sourced ROS 2, and missing libraries or compilers."""

import os

import pytest

from bootstrap import environments, system
from bootstrap.errors import SetupError
from bootstrap.workspace import Workspace


def sourced(tmp_path, distro, python):
    (tmp_path / distro / f"lib/python{python}/site-packages/rclpy").mkdir(parents=True)
    prefixes = f"{tmp_path / 'overlay'}:{tmp_path / distro}"
    return Workspace(tmp_path, {"ROS_DISTRO": distro, "AMENT_PREFIX_PATH": prefixes})


def test_a_sourced_ros_gets_an_environment_on_its_own_python(tmp_path):
    environment = environments.choose(sourced(tmp_path, "jazzy", "3.12"), None)
    assert environment.name == "ros-jazzy"
    assert environment.sourced_ros.prefix == tmp_path / "jazzy"
    assert environment.sourced_ros.python_version == "3.12"


def test_a_ros_that_is_too_old_is_refused(tmp_path):
    with pytest.raises(SetupError, match=r"humble runs on Python 3\.10"):
        environments.choose(sourced(tmp_path, "humble", "3.10"), None)


def test_a_ros_that_no_python_can_load_is_reported(tmp_path):
    workspace = sourced(tmp_path, "jazzy", "3.99")
    with pytest.raises(SetupError, match=r"found no python3\.99"):
        environments.choose(workspace, None).sourced_ros.find_python(workspace.variables)


def test_ros_distro_alone_is_no_sourced_ros(tmp_path):
    assert environments.choose(Workspace(tmp_path, {"ROS_DISTRO": "jazzy"}), None).name == "default"


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    specs = []
    monkeypatch.setattr(system, "ensure_conda", lambda _, wanted: specs.extend(wanted) or tmp_path / "conda")
    return specs


def test_only_what_is_missing_is_fetched(tmp_path, monkeypatch, fetched):
    monkeypatch.setattr(system, "LIBRARIES", {"libm.so.6": "present", "libabsent.so.1": "absent"})
    variables = {"__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)}
    system.supply_libraries(Workspace(tmp_path, dict(variables)), variables)
    assert fetched == ["absent", "mesalib"]
    assert variables["LD_LIBRARY_PATH"] == str(tmp_path / "conda/lib")
    assert variables["__EGL_VENDOR_LIBRARY_DIRS"].startswith(str(tmp_path / "conda"))


def test_a_machine_that_lacks_nothing_is_left_as_it_is(tmp_path, monkeypatch, fetched):
    monkeypatch.setattr(system, "LIBRARIES", {"libm.so.6": "present"})
    (tmp_path / "10_driver.json").touch()
    given = {"__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path), "PATH": os.defpath, "CC": "true", "CXX": "true -x"}
    workspace, variables = Workspace(tmp_path, given), dict(given)
    system.supply_libraries(workspace, variables)
    assert (system.compiler_options(workspace), fetched, variables) == ([], [], given)


def test_a_missing_compiler_is_fetched_without_its_unquoted_library_path(tmp_path, fetched):
    specs = tmp_path / "conda/lib/gcc/x86_64-conda-linux-gnu/12.4.0/specs"
    specs.parent.mkdir(parents=True)
    specs.touch()
    options = system.compiler_options(Workspace(tmp_path, {"PATH": str(tmp_path)}))
    assert fetched == [system.COMPILER]
    assert f"-DCMAKE_CXX_COMPILER={tmp_path}/conda/bin/g++" in options
    assert not specs.exists()
