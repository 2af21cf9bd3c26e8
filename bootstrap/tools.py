"""The environment that holds the installers: pip, py-rattler and uv."""

import shutil
import sys
import sysconfig
from pathlib import Path

from bootstrap.errors import SetupError
from bootstrap.venvs import Venv
from bootstrap.workspace import Workspace, fingerprint, remove


def ensure_tools(workspace: Workspace) -> Venv:
    venv = Venv(workspace.folder / "tools" / "venv")
    lock = workspace.locks / "tools.txt"

    def install() -> None:
        remove(venv.folder)
        venv.create(workspace, Path(sys.executable), sysconfig.get_python_version())
        pip = (_bundled_pip() or _debian_pip(workspace)) / "pip"
        workspace.run(venv.python, "-I", pip, "install", "--require-hashes", "--no-deps", "-r", lock)
        venv.make_scripts_movable()

    stamp = venv.folder.with_suffix(".done")
    workspace.ensure(stamp, fingerprint(files=[lock]), "fetching the installers", install, venv.python)
    return venv


def _bundled_pip() -> Path | None:
    """The wheel that ensurepip would install. Distributions keep it outside the standard library."""
    folders = (
        Path(sysconfig.get_path("stdlib"), "ensurepip/_bundled"),
        sysconfig.get_config_var("WHEEL_PKG_DIR"),
    )
    return next((wheel for folder in folders if folder for wheel in Path(folder).glob("pip-*.whl")), None)


def _debian_pip(workspace: Workspace) -> Path:
    """Debian and Ubuntu ship Python without pip. Unpacking their package of it needs no root."""
    if not shutil.which("apt-get", path=workspace.variables.get("PATH")):
        raise SetupError(f"{sys.executable} has no ensurepip; install your system's pip package for it")
    scratch = workspace.folder / "tmp"
    (scratch / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    # The system's package lists may be absent or stale, and only root can refresh them.
    (scratch / "apt.conf").write_text(
        f'Dir::State::Lists "{scratch}/lists"; Dir::Cache "{scratch}";\n'
        "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n"
        "#clear APT::Update::Post-Invoke-Success;\n"
    )
    apt = ("apt-get", "--config-file", scratch / "apt.conf")
    workspace.run(*apt, "update")
    workspace.run(*apt, "download", "python3-pip-whl")
    workspace.run("dpkg-deb", "--extract", next(scratch.glob("python3-pip-whl*.deb")), scratch / "pip")
    return next((scratch / "pip").rglob("pip-*.whl"))
