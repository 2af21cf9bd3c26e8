"""Many simulators at once: in processes on this machine, or on a Ray cluster."""

import re

from play_core.errors import BadInput
from play_core.extras import require
from play_nodes.job import Job


def check_for_workers(job: Job, address: str | None) -> None:
    """Raises BadInput."""
    if job.real_rig:
        raise BadInput("--workers: is for simulators; a real rig has one arm")
    if job.dry_run:
        raise BadInput("--workers: a dry run needs none")
    if job.settings.vlm.planner:
        raise BadInput(
            f"{job.arguments.config}: vlm.planner: is not for --workers, who would each spend the cap"
        )
    if address and job.arguments.world:
        raise BadInput("--world: is not sent to a cluster; give --workers without --ray")


def check_address(address: str | None) -> None:
    if address is None:
        return
    if not re.fullmatch(r"auto|[\w.-]+:\d{1,5}", address, re.ASCII):
        raise BadInput("--ray: give the head's HOST:PORT, as `ray start --head` prints it, or auto")
    require("--ray", "ray")
