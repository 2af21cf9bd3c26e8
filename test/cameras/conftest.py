import os
from contextlib import ExitStack, closing
from types import SimpleNamespace
from unittest import mock

import pytest

from play_nodes.graph import claim_domain


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    """Ours, and the lab's, in a domain of their own."""
    from play_nodes.outside.ros import outside_node

    domain, claim = claim_domain()
    with claim, ExitStack() as cleanup:
        with mock.patch.dict(os.environ, ROS_LOG_DIR=str(tmp_path_factory.mktemp("logs"))):
            both = [cleanup.enter_context(outside_node(domain, "loopback", name)) for name in ("ours", "lab")]
        yield both


@pytest.fixture
def lab(nodes, tmp_path, monkeypatch):
    """`camera(...)` starts a driver, `tf(...)` publishes static transforms, and `open(...)` opens cameras."""
    from cameras.camera_publishers import Driver, publish_static
    from cameras.camera_world import opened

    monkeypatch.setattr("play_nodes.outside.camera_ros._GRAPH_PERIOD_S", 0.04)
    ours, theirs = nodes
    with ExitStack() as cleanup:
        yield SimpleNamespace(
            node=theirs,
            camera=lambda **terms: cleanup.enter_context(closing(Driver(theirs, **terms))),
            tf=lambda *edges: cleanup.callback(theirs.destroy_publisher, publish_static(theirs, *edges)),
            open=lambda **cameras: cleanup.enter_context(opened(tmp_path, ours, **cameras)),
        )
