import pytest
from learn import team_jobs

from play_cli.team import check_address
from play_cli.team.workers import team_of
from play_core.errors import BadInput, PlayError


def test_what_a_dead_or_hung_worker_had_is_done_once_by_another(tmp_path):
    def call(worker, number):
        return worker.submit(team_jobs.square, tmp_path, number)

    with team_of(2, None, 8.0, lambda: False) as team:
        assert sorted(team.spread(call, range(8))) == [number**2 for number in range(8)]
        with pytest.raises(BadInput, match="no negatives"):
            list(team.spread(call, [-1]))
    assert sorted(map(int, (tmp_path / "finished").read_text().split())) == list(range(8))


def test_a_worker_that_always_dies_is_given_up():
    with team_of(1, None, 600, lambda: False) as team, pytest.raises(PlayError, match="5 times in a row"):
        list(team.spread(lambda worker, _: worker.submit(team_jobs.die), [0]))


@pytest.mark.parametrize("address", ["", "head", "ray://head:10001", "head:6379; ls"])
def test_an_address_is_a_host_and_a_port(address):
    with pytest.raises(BadInput, match="HOST:PORT"):
        check_address(address)
