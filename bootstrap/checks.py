"""`./run test`: every check runs, whichever of them fail."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from bootstrap.progress import say

LINTERS = (("ruff", "check", "."), ("ruff", "format", "--check", "."), ("lint-imports",))
INSTALL_GAZEBO = ("python", "-m", "play_rigs.gazebo.install")
# A file's tests share simulators, so they stay together.
IN_PARALLEL = ("-p", "xdist", "-n", "2", "--dist", "loadfile")


def run_checks(
    project: Path, variables: Mapping[str, str], pytest_arguments: Sequence[str], *, check_types: bool
) -> int:
    def run(*command: str) -> int:
        say(" ".join(command))
        return subprocess.run(command, cwd=project, env=variables, check=False).returncode

    if not check_types:
        say("leaving out mypy, as the annotations are for the locked numpy and not this ROS 2's")
    checks = [*LINTERS, ("mypy",)] if check_types else LINTERS
    if pytest_arguments:
        failed = [" ".join(check) for check in checks if run(*check)]
    else:
        # The whole suite needs Gazebo, and the linters leave a core free to install it.
        with subprocess.Popen(INSTALL_GAZEBO, cwd=project, env=variables) as installing:
            failed = [" ".join(check) for check in checks if run(*check)]
        if installing.returncode:
            failed.append(" ".join(INSTALL_GAZEBO))
    pytest_status = run("pytest", *(pytest_arguments or IN_PARALLEL))
    if failed:
        print(f"FAILED: {', '.join(failed)}", file=sys.stderr)
    return pytest_status or int(bool(failed))
