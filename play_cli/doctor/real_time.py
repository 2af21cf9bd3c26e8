"""Whether this machine can answer a Franka every millisecond."""

import os
import resource
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from play_cli.doctor.findings import Finding, failed, ok, warning


def check_real_time(required: bool, may_schedule: bool, system: Path = Path("/sys")) -> Iterator[Finding]:
    """What libfranka insists on is a failure only if the rig has `require_real_time`."""
    lacking = failed if required else warning
    if _text(system / "kernel/realtime") == "1":
        yield ok(f"{os.uname().release} has PREEMPT_RT", "kernel")
    else:
        yield lacking(f"{os.uname().release} is not real-time; boot a PREEMPT_RT kernel", "kernel")

    if may_schedule:
        yield ok("a thread can take the highest real-time priority", "priority")
    else:
        yield lacking(
            f"real-time priority is refused (rtprio is {resource.getrlimit(resource.RLIMIT_RTPRIO)[0]}); "
            "add the line `YOUR_USER - rtprio 99` to /etc/security/limits.conf and log in again, "
            "or give a container `--cap-add SYS_NICE --ulimit rtprio=99`",
            "priority",
        )

    governors = {_text(path) for path in system.glob("devices/system/cpu/cpu*/cpufreq/scaling_governor")}
    if slow := sorted(governors - {"performance", ""}):
        fix = "run `sudo cpupower frequency-set -g performance`"
        yield warning(f"{', '.join(slow)} lets the processor slow down; {fix}", "governor")
    else:
        yield ok("performance" if governors else "the processor's frequency is not scaled", "governor")


def may_schedule_real_time() -> bool:
    """Tried on a thread that then ends, since limits, capabilities and control groups all have a say."""
    highest = os.sched_param(os.sched_get_priority_max(os.SCHED_FIFO))
    with ThreadPoolExecutor(max_workers=1) as pool:
        return pool.submit(os.sched_setscheduler, 0, os.SCHED_FIFO, highest).exception() is None


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
