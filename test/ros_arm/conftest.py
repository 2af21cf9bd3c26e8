import pytest
from ros_arm.stand_in_world import stand_in

from play_nodes.outside.ros import outside_node


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One stand-in, and a node in its domain."""
    with (
        stand_in(tmp_path_factory.mktemp("stand_in")) as world,
        outside_node(world.rig.ros_domain, "loopback") as node,
    ):
        yield world, node


@pytest.fixture
def world(running):
    from rigs.rig_world import LAYOUT

    return running[0].reset(LAYOUT)


@pytest.fixture
def node(running):
    return running[1]
