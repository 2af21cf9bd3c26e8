from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest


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
