import subprocess
import sys

HANGS = """
import atexit, sys, time
from play_cli.main import program
sys.modules["play_cli.main"]._TEARDOWN_S, sys.modules["ray"] = 1, sys
atexit.register(time.sleep, 600)
program()
"""


def test_a_command_that_has_used_ray_ends_with_its_code_though_the_exit_hangs():
    done = subprocess.run([sys.executable, "-c", HANGS, "--no-such-flag"], timeout=120, check=False)
    assert done.returncode == 2
