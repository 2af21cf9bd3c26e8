"""The benchmark's whole chain, once, and the audit that it relies on."""

import numpy as np
import pytest

from play_cli.bench import franka
from play_rigs.franka.sim.audit import audit

URDF = """<robot><joint type="revolute"><limit lower="-1" upper="1" velocity="2"/>
<position_based_velocity_limits deceleration_limit="4" velocity_offset="0.2"/></joint></robot>"""


def ramp(start_rad, *stages):
    """Each stage is an acceleration and its number of ticks."""
    accelerations = np.concatenate([np.full(ticks, value) for value, ticks in stages])
    targets = start_rad + accelerations.cumsum().cumsum() * 1e-6
    return {"start_rad": [start_rad], "targets_rad": targets[:, None].tolist(), "finished": True}


@pytest.mark.parametrize(
    ("motion", "is_outside", "is_abrupt"),
    [
        (ramp(0, (2, 100), (-2, 100)), False, False),
        (ramp(0, (2, 100)), False, True),
        (ramp(0, (4, 100), (-4, 100)), False, True),
        (ramp(-0.9, (4, 510), (0, 1), (-4, 510)), True, False),
        (ramp(0.97, (2, 110), (-2, 110)), True, False),
    ],
    ids=["clean", "ends moving", "jerks", "too fast", "too fast near a stop"],
)
def test_the_audit_finds_what_the_robot_would(motion, is_outside, is_abrupt):
    found = audit([motion], URDF)
    assert (found["limit_violations"] > 0, found["discontinuities"] > 0) == (is_outside, is_abrupt)


@pytest.mark.usefixtures("scripted_folder")
def test_a_warped_plan_and_a_stop_reach_the_server_cleanly(monkeypatch):
    for name in ("_QUICK_PLANS", "_QUICK_STOPS", "_SIMULATORS"):
        monkeypatch.setattr(franka, name, 1)
    # A busy machine may keep the gate silent for longer than a rig allows.
    monkeypatch.setattr(franka, "_SUPERVISION", {"watchdog_s": 10})
    figures = franka.measure(0, quick=True)
    assert (figures["plans_completed"], figures["stops"]) == (1, 1)
    assert figures["ticks"] > 3000
    assert 0.1 < figures["peak_acceleration_share"] < 1
    faults = ("robot_errors", "limit_violations", "discontinuities", "stop_discontinuities")
    assert [figures[name] for name in faults] == [0, 0, 0, 0]
