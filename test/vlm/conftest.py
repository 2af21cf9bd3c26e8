import pytest
from builders import HOUSEHOLD
from vlm.vlm_world import KEY

from play_core.store.session import Session


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def session(tmp_path):
    session = Session(tmp_path / "session")
    session.begin_run({"refereed": False, "task_names": list(HOUSEHOLD)})
    return session
