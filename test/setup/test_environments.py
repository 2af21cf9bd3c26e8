"""Named environments, installed by the real pip from wheels that the tests make."""

import hashlib
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from bootstrap import environments, packages, system
from bootstrap.errors import SetupError, UsageError
from bootstrap.variables import outside
from bootstrap.venvs import Venv
from bootstrap.workspace import Workspace

TOOLS = Venv(Path(__file__).parents[2] / ".run" / "tools" / "venv")
pytestmark = pytest.mark.skipif(not TOOLS.python.exists(), reason="needs the installers: ./run setup")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    for module in (environments, packages):
        monkeypatch.setattr(module, "ensure_tools", lambda _: TOOLS)
    monkeypatch.setattr(system, "ensure_conda", lambda *_: tmp_path / "conda")
    project = tmp_path / "a project"
    for folder in ("locks", "wheels"):
        (project / folder).mkdir(parents=True)
    variables = {
        "PATH": os.defpath,
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_FIND_LINKS": (project / "wheels").as_uri(),
        "PIP_NO_INDEX": "1",
    }
    return Workspace(project, variables)


def wheel(workspace, name, version):
    """Makes a package whose command prints its version, and returns its line for a lock."""
    info = f"{name}-{version}.dist-info"
    file = workspace.project / "wheels" / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(f"{name}.py", f"def main(): print({version!r})")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
        archive.writestr(f"{info}/RECORD", f"{name}.py,sha256=unchecked,\n{info}/RECORD,,\n")
    return f"{name}=={version} --hash=sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}\n"


def lock(workspace, name, text):
    (workspace.locks / f"env-{name}.txt").write_text(text)


def enter(workspace, name):
    return environments.enter(workspace, environments.choose(workspace, name))


def output(variables, command):
    return subprocess.check_output([command], env=variables, text=True).strip()


def test_named_environments_stay_apart_and_survive_a_move(workspace, capsys):
    lock(workspace, "old", wheel(workspace, "tool", "1"))
    lock(workspace, "new", wheel(workspace, "tool", "2"))
    old = enter(workspace, "old")
    new = enter(Workspace(workspace.project, outside(old)), "new")
    assert (output(old, "tool"), output(new, "tool")) == ("1", "2")
    assert "envs/old" not in repr(new)

    capsys.readouterr()
    moved = Workspace(workspace.project.rename(workspace.project.with_name("moved")), workspace.variables)
    assert output(enter(moved, "old"), "tool") == "1"
    assert capsys.readouterr().err == ""


def test_a_new_lock_removes_what_it_drops_and_mends_what_was_cut_short(workspace):
    kept = wheel(workspace, "kept", "1")
    lock(workspace, "a", kept + wheel(workspace, "dropped", "1"))
    venv = Venv(Path(enter(workspace, "a")["VIRTUAL_ENV"]))
    (venv.site_packages / "kept.py").unlink()
    lock(workspace, "a", kept)
    assert output(enter(workspace, "a"), "kept") == "1"
    assert venv.installed() == {"kept"}


def test_a_package_with_another_hash_is_refused(workspace, capsys):
    wheel(workspace, "tool", "1")
    lock(workspace, "a", f"tool==1 --hash=sha256:{'0' * 64}\n")
    with pytest.raises(SetupError):
        enter(workspace, "a")
    assert "DO NOT MATCH THE HASHES" in capsys.readouterr().err


def test_torch_is_the_cpu_build_until_there_is_a_gpu(workspace, monkeypatch):
    driver = workspace.project / "nvidiactl"
    monkeypatch.setattr(packages, "NVIDIA_DRIVER_FILES", [driver])
    for version in ("2.0", "2.0+cpu", "2.1"):
        wheel(workspace, "torch", version)
    lock(workspace, "a", "")
    lock(workspace, "a.torch", "torch==2.0\n")
    assert output(enter(workspace, "a"), "torch") == "2.0+cpu"
    driver.touch()
    assert output(enter(workspace, "a"), "torch") == "2.0"
    driver.unlink()
    assert output(enter(workspace, "a"), "torch") == "2.0"


def test_an_unknown_name_is_answered_with_the_known_ones(workspace):
    lock(workspace, "gazebo", "")
    with pytest.raises(UsageError, match="choose from default, gazebo"):
        enter(workspace, "gazeebo")
