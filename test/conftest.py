import os
import signal
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from play_nodes.graph import claim_domain, thread_variables

os.environ.update(thread_variables())
# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# These take minutes. Begun last, they would leave one core idle.
_SLOWEST = (
    "test_graph.py",
    "test_real_play.py",
    "test_gazebo_play.py",
    "test_closed_loop.py",
    "test_uses.py",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in _SLOWEST)


@pytest.fixture(autouse=True)
def _ctrl_c_interrupts():
    """A command that an earlier test ran in this process has left its own handler."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _own_latches(tmp_path_factory):
    """No test may enable or halt an arm of the person who runs it."""
    os.environ["ROBOT_PLAY_STATE"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    """Ours, and the lab's, in a domain of their own."""
    from play_nodes.outside.ros import outside_node

    domain, claim = claim_domain()
    with claim, ExitStack() as cleanup:
        with mock.patch.dict(os.environ, ROS_LOG_DIR=str(tmp_path_factory.mktemp("logs"))):
            both = [cleanup.enter_context(outside_node(domain, "loopback", name)) for name in ("ours", "lab")]
        yield both


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data, ../shared/data, is not here")
    return folder


@pytest.fixture(scope="session")
def scripted_folder():
    """The six household tasks, as play records them on first use, but with three demos each."""
    from play_rigs.demonstrator import scripted_tasks
    from play_rigs.rig_file import load_rig
    from play_rigs.robot import load_robot
    from play_rigs.scene import load_scene

    rig = load_rig("mujoco")
    return scripted_tasks(load_scene(rig.scene), load_robot(rig.robot), rig.safety, demos_per_task=3)
