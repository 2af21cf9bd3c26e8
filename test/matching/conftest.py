import pytest

from play_core.perception.backbone import Backbone


@pytest.fixture(scope="session")
def dinov2():
    return Backbone("facebook/dinov2-small")
