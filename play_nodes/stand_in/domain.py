"""Chooses the stand-in's ROS domain. It has a real Franka's names, so it must never share one's domain."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from play_core.errors import BadInput, PlayError
from play_nodes.graph import hold_domain

# Plays take domains from 0 up, and so do most labs.
_DOMAINS = range(101, 50, -1)


@contextmanager
def claim_own_domain(earlier: int | None, folder: Path) -> Iterator[int]:
    """The domain that the folder's rig file names, or else a free one, but never ROS_DOMAIN_ID."""
    labs = os.environ.get("ROS_DOMAIN_ID", "").strip()
    for domain in _DOMAINS if earlier is None else [earlier]:
        if domain != int(labs if labs.isdecimal() else 0) and (claim := hold_domain(domain)):
            with claim:
                yield domain
            return
    if earlier is None:
        raise PlayError("every ROS domain for a stand-in is taken; stop another stand-in")
    raise BadInput(
        f"{folder / 'rig.yaml'}: ros_domain: {earlier} is your ROS_DOMAIN_ID, or another stand-in or play "
        "is using it; change it, or delete the file"
    )
