"""Packages from conda-forge, for what PyPI doesn't have. Needs neither conda nor root."""

from collections.abc import Sequence
from pathlib import Path

from bootstrap.tools import ensure_tools
from bootstrap.workspace import Workspace, fingerprint, remove


def ensure_conda(workspace: Workspace, specs: Sequence[str]) -> Path:
    """A prefix that holds these packages. Each set has its own, so that one never disturbs another."""
    prefix = workspace.folder / "conda" / fingerprint(*specs)

    def install() -> None:
        python = ensure_tools(workspace).python
        remove(prefix)
        script = Path(__file__).parents[1] / "play_rigs" / "conda_install.py"
        workspace.run(python, "-I", script, prefix, prefix.with_name("downloads"), *specs)

    # Conda packages have their location written into them, so a move installs them again.
    title = f"installing {', '.join(specs)} from conda-forge"
    workspace.ensure(prefix.with_suffix(".done"), str(prefix), title, install, prefix)
    return prefix
