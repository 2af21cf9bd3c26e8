import gc
import subprocess
import sys
from contextlib import suppress

import pytest

from play_core.collector import collector_paused

HANGS = """
import atexit, sys, time
from play_cli.main import program
sys.modules["play_cli.main"]._TEARDOWN_S, sys.modules["ray"] = 1, sys
atexit.register(time.sleep, 600)
program()
"""
PREPARES = """
import sys, play_cli.play, play_rigs.demonstrator
from play_cli.main import main
assert main() == 0
print(*sys.modules)
"""


def test_a_command_that_has_used_ray_ends_with_its_code_though_the_exit_hangs():
    done = subprocess.run([sys.executable, "-c", HANGS, "--no-such-flag"], timeout=120, check=False)
    assert done.returncode == 2


def test_play_is_prepared_without_waiting_for_the_large_libraries(scripted_folder, tmp_path):
    command = [
        sys.executable,
        "-c",
        PREPARES,
        "prepare",
        "--tasks",
        scripted_folder,
        "--out",
        tmp_path / "out",
    ]
    loaded = subprocess.check_output(command, text=True, timeout=120).split()
    assert not {"matplotlib", "mujoco", "torch", "trimesh"} & {*loaded}


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_collector_is_left_as_it_was_found_though_an_import_fails(is_enabled, request):
    request.addfinalizer(gc.enable)
    gc.enable() if is_enabled else gc.disable()
    with suppress(ImportError), collector_paused():
        assert not gc.isenabled()
        raise ImportError
    assert gc.isenabled() == is_enabled
