import os
import re
import subprocess
import sys

import pytest

from play_cli.main import build_parser
from play_core.resources import share_dir
from play_nodes import graph


def test_ros_can_start_every_node_of_the_table():
    installed = re.search(r"foreach\(node ([^)]*)\)", (share_dir() / "CMakeLists.txt").read_text())[1]
    assert sorted(installed.split()) == sorted(graph.NODES)


def test_the_table_needs_only_the_standard_library():
    """`ros2 launch` imports it with ROS's own Python."""
    command = [sys.executable, "-E", "-S", "-c", "from play_nodes.graph import NODES; print(len(NODES))"]
    assert subprocess.check_output(command, cwd=share_dir(), text=True) == "11\n"


def test_launch_arguments_are_the_flags_of_prepare():
    assert vars(build_parser().parse_args(["prepare"])).keys() - {"command"} == {
        *graph.ARGUMENTS,
        *graph.SKILLS,
    }


def test_two_plays_never_share_a_domain(monkeypatch):
    monkeypatch.delenv("ROS_DOMAIN_ID", raising=False)
    (first, first_claim), (second, second_claim) = graph.claim_domain(), graph.claim_domain()
    with first_claim, second_claim:
        assert first != second
        monkeypatch.setenv("ROS_DOMAIN_ID", str(first))
        with pytest.raises(ValueError, match="another play is using"):
            graph.claim_domain()


def test_two_launchers_never_share_a_folder(tmp_path):
    with graph.claim_folder(tmp_path / "out"), pytest.raises(ValueError, match="another play is writing"):
        graph.claim_folder(tmp_path / "other/../out")


def test_a_node_whose_launcher_has_gone_does_not_start(tmp_path):
    # The shell stands where init would: the node's parent is no longer the process that launched it.
    command = ["sh", "-c", '"$0" -m play_nodes judge --session=nowhere; exit', sys.executable]
    variables = os.environ | graph.node_variables(0, tmp_path)
    assert (
        "launcher has ended"
        in subprocess.run(command, env=variables, capture_output=True, text=True, check=False).stderr
    )


def test_two_plays_never_add_to_one_library(tmp_path):
    with graph.claim_library(tmp_path / "kept"), pytest.raises(ValueError, match="another"):
        graph.claim_library(tmp_path / "other/../kept")
