"""`./run test`: every check runs, whichever of them fail."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from bootstrap.progress import say

LINTERS = (("ruff", "check", "."), ("ruff", "format", "--check", "."), ("lint-imports",))
INSTALL_GAZEBO = ("python", "-m", "play_rigs.gazebo.install")
# A file's tests share simulators, so they stay together.
IN_PARALLEL = ("-p", "xdist", "-n", "2", "--dist", "loadfile", "--no-loadscope-reorder")


def run_checks(
    project: Path, variables: Mapping[str, str], pytest_arguments: Sequence[str], *, check_types: bool
) -> int:
    def run(*command: str) -> int:
        say(" ".join(command))
        return subprocess.run(command, cwd=project, env=variables, check=False).returncode

    if not check_types:
        say("leaving out mypy, as the annotations are for the locked numpy and not this ROS 2's")
    failed = [" ".join(check) for check in LINTERS if run(*check)]
    with ExitStack() as stack:
        if check_types:
            # With a cold cache it needs one core for over a minute, so the tests do not wait for it.
            report = stack.enter_context(tempfile.TemporaryFile("w+"))
            mypy = stack.enter_context(
                subprocess.Popen(["mypy"], cwd=project, env=variables, stdout=report, stderr=report)
            )
        if not pytest_arguments and run(*INSTALL_GAZEBO):
            failed.append(" ".join(INSTALL_GAZEBO))
        pytest_status = run("pytest", *(pytest_arguments or IN_PARALLEL))
        if check_types:
            say("mypy")
            failed += ["mypy"] if mypy.wait() else []
            report.seek(0)
            print(report.read(), end="")
    if failed:
        print(f"FAILED: {', '.join(failed)}", file=sys.stderr)
    return pytest_status or int(bool(failed))
