"""`./run test`: every check runs, whichever of them fail."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from bootstrap.progress import say

STATIC_CHECKS = (("ruff", "check", "."), ("ruff", "format", "--check", "."), ("mypy",), ("lint-imports",))


def run_checks(project: Path, variables: Mapping[str, str], pytest_arguments: Sequence[str]) -> int:
    def run(*command: str) -> int:
        say(" ".join(command))
        return subprocess.run(command, cwd=project, env=variables, check=False).returncode

    failed = [" ".join(check) for check in STATIC_CHECKS if run(*check)]
    pytest_status = run("pytest", *pytest_arguments)
    if failed:
        print(f"FAILED: {', '.join(failed)}", file=sys.stderr)
    return pytest_status or int(bool(failed))
