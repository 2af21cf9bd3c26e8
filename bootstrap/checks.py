"""`./run test`: every check runs, whichever of them fail."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from bootstrap.progress import say

LINTERS = (("ruff", "check", "."), ("ruff", "format", "--check", "."), ("lint-imports",))


def run_checks(
    project: Path, variables: Mapping[str, str], pytest_arguments: Sequence[str], *, check_types: bool
) -> int:
    def run(*command: str) -> int:
        say(" ".join(command))
        return subprocess.run(command, cwd=project, env=variables, check=False).returncode

    if not check_types:
        say("leaving out mypy, as the annotations are for the locked numpy and not this ROS 2's")
    checks = [*LINTERS, ("mypy",)] if check_types else LINTERS
    failed = [" ".join(check) for check in checks if run(*check)]
    pytest_status = run("pytest", *pytest_arguments)
    if failed:
        print(f"FAILED: {', '.join(failed)}", file=sys.stderr)
    return pytest_status or int(bool(failed))
