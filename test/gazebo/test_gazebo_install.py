"""Finding and installing Gazebo, with stand-ins for conda-forge's installer and for its Python."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from play_core.errors import BadInput, PlayError
from play_rigs import conda_install
from play_rigs.gazebo import install
from play_rigs.gazebo.install import PYTHON_VARIABLE, ensure_gazebo, find_gazebo

INSTALLER = """
import pathlib, sys, time
prefix, here = pathlib.Path(sys.argv[1]), pathlib.Path(__file__).parent
with (here / "runs").open("a") as runs:
    runs.write("x")
(prefix / "bin").mkdir(parents=True)
(prefix / "bin/python").write_text("#!/bin/sh\\necho Jetty")
(prefix / "bin/python").chmod(0o755)
time.sleep(0.3)
sys.exit((here / "offline").exists())
"""


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    (tmp_path / "installer.py").write_text(INSTALLER)
    monkeypatch.setattr(conda_install, "__file__", str(tmp_path / "installer.py"))
    monkeypatch.setattr(install, "_pythons", list)
    monkeypatch.setenv("ROBOT_PLAY_CACHE", str(tmp_path / "my cache"))
    monkeypatch.delenv(PYTHON_VARIABLE, raising=False)


def python_that(path, command):
    path.write_text(f"#!/bin/sh\n{command}")
    path.chmod(0o755)
    return path


def test_two_first_uses_install_once_and_finding_installs_nothing(tmp_path):
    assert find_gazebo() is None
    assert not (tmp_path / "my cache").exists()
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: ensure_gazebo(), range(2))
    assert first == second == find_gazebo()
    assert (tmp_path / "runs").read_text() == "x"


def test_an_installation_that_was_cut_short_is_not_used_and_is_done_again(tmp_path):
    (tmp_path / "offline").touch()
    with pytest.raises(PlayError, match="could not install Gazebo"):
        ensure_gazebo()
    assert find_gazebo() is None
    (tmp_path / "offline").unlink()
    assert ensure_gazebo().python.exists()


def test_a_cache_that_has_moved_is_not_trusted(tmp_path, monkeypatch):
    ensure_gazebo()
    monkeypatch.setenv("ROBOT_PLAY_CACHE", str(shutil.move(tmp_path / "my cache", tmp_path / "moved")))
    assert find_gazebo() is None


def test_an_installed_gazebo_is_used(tmp_path, monkeypatch):
    pythons = [python_that(tmp_path / "plain", "exit 1"), python_that(tmp_path / "theirs", "echo Ionic")]
    monkeypatch.setattr(install, "_pythons", lambda: pythons)
    gazebo = ensure_gazebo()
    assert (gazebo.release, gazebo.python) == ("Ionic", pythons[1])
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("python", ["/bin/false", "no-such-python"])
def test_a_named_python_without_gazebo_is_bad_input(monkeypatch, python):
    monkeypatch.setenv(PYTHON_VARIABLE, python)
    with pytest.raises(BadInput, match=f"{PYTHON_VARIABLE}: {python} has no bindings"):
        ensure_gazebo()


def test_only_what_a_left_out_package_alone_needs_is_left_out():
    depends = {"sim": ["gui >=1", "x11"], "gui": ["llvm", "x11 1.*"], "x11": ["__glibc"], "llvm": []}
    assert conda_install.needed(depends, ["sim=10.1"], ["gui"]) == {"sim", "x11"}
