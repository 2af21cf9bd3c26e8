"""Checks of what a Franka says about itself."""

from play_cli.doctor.findings import Finding, failed, ok
from play_core.errors import PlayError
from play_rigs.franka.facts import Facts
from play_rigs.franka.link import FrankaLink
from play_rigs.hardware.link import ArmLink


def facts_of(link: ArmLink) -> Facts:
    assert isinstance(link, FrankaLink)
    return link.facts()


def is_about_versions(error: PlayError) -> bool:
    return "speaks protocol" in str(error)


def versions(facts: Facts) -> Finding:
    """A robot lets only a library of its own protocol connect."""
    return ok(f"pylibfranka {facts.library_version} and the robot both speak protocol {facts.server_version}")


def end_effector(facts: Facts) -> Finding:
    if fault := facts.end_effector_fault:
        return failed(fault)
    return ok("the end effector that is set in Desk is where the robot's file has the fingertips")
