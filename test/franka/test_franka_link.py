"""FrankaLink against franka-sim. After every test, the server's own audit must be clean."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from franka.franka_world import HOME_RAD, PATIENCE_S, open_link, simulated_franka, stopped, swing, until

from play_cli.doctor.findings import Status
from play_cli.doctor.real_time import check_real_time, may_schedule_real_time
from play_cli.main import main
from play_core.errors import BadInput, MotionRefused, PlayError
from play_rigs.hardware.link import Mode
from play_rigs.kinematics import UrdfKinematics
from play_rigs.robot import load_robot

REACH = np.array([0.3, 0.2, -0.2, 0.2, 0.3, 0.3, -0.3])
SHORT = swing(REACH / 5, 0.3)
# It speeds up quickly and then goes on for a minute, so a slow test is never too late to act.
_SPEEDS = np.minimum(np.r_[0:3000, 3000:-1:-1] / 10, 1)
LONG = HOME_RAD + np.sin(_SPEEDS.cumsum() * 0.02)[:, None] * REACH / 2
BLOCK_M = [[x, y, z] for x in (-0.02, 0.02) for y in (-0.0275, 0.0275) for z in (-0.25, 0.25)]


@pytest.fixture(scope="module")
def running_sim():
    with simulated_franka() as sim:
        yield sim


@pytest.fixture
def sim(running_sim):
    running_sim.order("reset")
    yield running_sim
    assert_clean(running_sim.record())


@pytest.fixture
def link(sim):
    with open_link(sim) as link:
        yield link


def assert_clean(record, errors=()):
    assert (record["limit_violations"], record["discontinuities"], record["errors"]) == (0, 0, [*errors])


def under_way(link, force_limit_n=30):
    link.start(LONG, force_limit_n)
    until(link, lambda reading: reading.row > 15)


def assert_braked(sim):
    """The client ended the one motion, early and from rest."""
    record = sim.record(with_targets=True)
    assert_clean(record)
    (motion,) = record["motions"]
    assert motion["finished"]
    assert len(motion["targets_rad"]) < 5 * len(LONG)


def await_end(*pids):
    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    until_s = time.monotonic() + PATIENCE_S
    while any(map(is_running, pids)):
        assert time.monotonic() < until_s
        time.sleep(0.01)


def descendants(pid):
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(") ")[2].split()[1])
        except OSError:
            continue
    found = [pid]
    for one in found:
        found.extend(child for child, parent in parents.items() if parent == one)
    return found[1:]


def test_opening_sets_the_robot_up_and_moves_nothing(sim):
    changes = {
        "collision_forces_n": [41, 42, 43],
        "joint_stiffness_nm_rad": [900] * 7,
        "load": {"mass_kg": 0.25},
    }
    with open_link(sim, **changes) as link:
        reading, received = link.read(), sim.order("truth")["received"]
        assert link.facts().end_effector_fault is None
    assert (reading.mode, reading.ending) == (Mode.RESTING, "")
    assert reading.positions_rad == pytest.approx(HOME_RAD, abs=1e-4)
    assert received["upper_force_thresholds_nominal"] == [41, 42, 43, 25, 25, 25]
    assert (received["K_theta"], received["m_load"]) == ([900] * 7, 0.25)
    record = sim.record()
    assert (record["ticks"], record["hand_commands"]) == (0, [])
    with pytest.raises(PlayError, match="closed"):
        link.read()


def test_the_simulator_listens_on_its_own_loopback_address_only(sim, link):
    sockets = {path.readlink().name for path in Path(f"/proc/{sim.pid}/fd").iterdir()}
    rows = [
        line.split()
        for kind in ("tcp", "udp")
        for line in Path(f"/proc/net/{kind}").read_text().splitlines()[1:]
    ]
    addresses = [row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets]
    assert len(addresses) == 6
    assert set(addresses) == {bytes(map(int, sim.address.split(".")))[::-1].hex().upper()}


def test_a_path_is_followed_from_the_robots_own_target_despite_lost_packets(sim, link):
    path = swing(REACH, 0.7) + 0.004
    link.start(path, 30)
    sim.order("drop", commands=15)
    reading = stopped(link)
    assert (reading.mode, reading.row, reading.ending) == (Mode.RESTING, len(path) - 1, "")
    assert reading.target_rad == pytest.approx(path[-1], abs=1e-4)
    assert reading.positions_rad == pytest.approx(path[-1], abs=0.002)
    assert link.facts().mean_tick_s > 0


def test_a_burst_of_lost_packets_at_speed_is_no_discontinuity(sim, link):
    under_way(link)
    sim.order("drop", commands=18)
    row = link.read().row
    until(link, lambda reading: reading.row > row + 10)
    link.brake()
    assert stopped(link).ending == "the arm was told to brake"
    record = sim.record()
    assert_clean(record)
    assert record["lost_packets"] >= 18


def test_a_start_3_cm_off_the_plan_is_refused_with_nothing_sent(sim, link):
    kinematics = UrdfKinematics(load_robot("fr3"))
    poses = np.tile(kinematics.tcp_pose(HOME_RAD), (10, 1, 1))
    poses[:, 2, 3] -= np.linspace(0, 0.03, 10)
    sim.order("place", positions_rad=kinematics.solve_path(HOME_RAD, poses)[-1].tolist())
    until(link, lambda reading: np.abs(reading.positions_rad - HOME_RAD).max() > 0.01)
    with pytest.raises(MotionRefused, match="rad from the arm"):
        link.start(SHORT, 30)
    with pytest.raises(MotionRefused, match="speed"):
        link.start(swing(REACH, 0.1, link.read().target_rad), 30)
    assert sim.record()["ticks"] == 0


def test_a_switch_is_taken_in_time_and_refused_too_late(sim, link):
    assert not link.switch(LONG)
    under_way(link)
    assert not link.switch(swing(REACH, 1))
    for lead in (30, 300, 3000):
        row = int(link.read().row) + lead
        paces = np.linspace(1, 0, 30)
        rows = np.r_[np.arange(row), row - 1 + paces.cumsum()]
        other = (
            HOME_RAD
            + np.sin(np.interp(rows, np.arange(len(LONG)), _SPEEDS.cumsum()) * 0.02)[:, None] * REACH / 2
        )
        if link.switch(other):
            break
    reading = stopped(link)
    assert (reading.row, reading.ending) == (len(other) - 1, "")
    assert reading.target_rad == pytest.approx(other[-1], abs=1e-4)


def test_excess_force_brakes_the_arm_before_its_reflex(sim, link):
    under_way(link)
    sim.order("push", force_n=[0, 0, 35])
    reading = stopped(link)
    assert reading.mode is Mode.RESTING
    assert "contact force reached 3" in reading.ending
    assert_braked(sim)


def test_a_reflex_stays_until_it_is_recovered_from(sim, link):
    under_way(link, force_limit_n=1000)
    sim.order("push", force_n=[0, 0, 70])
    reading = stopped(link)
    sim.order("push", force_n=[0, 0, 0])
    assert reading.mode is Mode.REFLEX
    assert "cartesian_reflex" in reading.ending
    with pytest.raises(MotionRefused, match="reflex"):
        link.start(reading.target_rad[None], 30)
    link.recover()
    reading = until(link, lambda reading: reading.contact_force_n < 1)
    assert reading.mode is Mode.RESTING
    link.start(swing(REACH / 5, 0.3, reading.target_rad), 30)
    assert (stopped(link).row, link.read().ending) == (30, "")
    assert_clean(sim.record(), ["cartesian_reflex"])


def test_the_watchdog_brakes_once_keep_going_stops(sim):
    with open_link(sim, watchdog_s=1.0) as link:
        link.start(LONG, 30)
        began_s = heard_s = time.monotonic()
        longest_s = 0.0
        while heard_s < began_s + 1.3:
            link.keep_going()
            longest_s, heard_s = max(longest_s, time.monotonic() - heard_s), time.monotonic()
            time.sleep(0.01)
        assert link.read().ending == "" or longest_s > 0.5
        assert "watchdog" in stopped(link).ending
    assert_braked(sim)


@pytest.mark.parametrize("mode", ["Guiding", "UserStopped"])
def test_a_person_takes_the_arm_and_gives_it_back(sim, link, mode):
    if mode == "UserStopped":
        under_way(link)
    sim.order("mode", name=mode)
    reading = until(link, lambda reading: reading.mode is Mode.GUIDED)
    with pytest.raises(MotionRefused, match=r"guiding|stop button"):
        link.start(reading.target_rad[None], 30)
    sim.order("place", positions_rad=(HOME_RAD + 0.2).tolist())
    sim.order("mode", name="Idle")
    reading = until(link, lambda reading: reading.mode is Mode.RESTING)
    assert reading.target_rad == pytest.approx(HOME_RAD + 0.2, abs=1e-4)
    link.start(swing(REACH / 5, 0.3, reading.target_rad), 30)
    assert stopped(link).ending == ""


def test_closing_brakes(sim, link):
    under_way(link)
    link.close()
    assert_braked(sim)


def test_a_signal_brakes(sim, link):
    under_way(link)
    os.kill(link.pid, signal.SIGTERM)
    with pytest.raises(PlayError, match="SIGTERM"):
        until(link, lambda reading: False)
    assert_braked(sim)


def test_a_killed_parent_leaves_a_braked_arm_and_no_process(sim):
    script = f"""
import sys, types
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
import numpy as np
from franka.franka_world import open_link, until
link = open_link(types.SimpleNamespace(arm={sim.arm!r}))
link.start(np.frombuffer(sys.stdin.buffer.read({LONG.nbytes})).reshape(-1, 7), 30)
until(link, lambda reading: reading.row > 15)
print("moving", flush=True)
sys.stdin.read()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdin.write(LONG.tobytes())
        parent.stdin.flush()
        assert parent.stdout.readline() == b"moving\n"
        children = descendants(parent.pid)
        parent.kill()
    assert len(children) == 3
    await_end(*children)
    assert_braked(sim)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_robot_that_vanishes_in_mid_motion_is_an_error_and_not_a_stale_reading(fate):
    with simulated_franka() as sim, open_link(sim) as link:
        under_way(link)
        os.kill(sim.pid, fate)
        try:
            with pytest.raises(PlayError, match=f"lost .*Franka at {sim.address}"):
                until(link, lambda reading: False)
            with pytest.raises(PlayError, match="lost"):
                link.start(SHORT, 30)
        finally:
            os.kill(sim.pid, signal.SIGKILL)
        link.close()
        with pytest.raises(PlayError, match=r"cannot connect .* activate FCI"):
            open_link(sim)


def test_the_hand_grasps_any_width_with_its_force_and_can_be_read_meanwhile():
    post = {"position_m": [0.307, 0, 0.25], "mass_kg": 1, "centre_m": [0, 0, -0.2], "hulls_m": [BLOCK_M]}
    with simulated_franka({"post": post}) as sim, open_link(sim, hand_speed_m_s=0.03) as link:
        gripping = threading.Thread(target=link.grip, args=(35,))
        gripping.start()
        widths_m = []
        while gripping.is_alive():
            widths_m.append(link.read().gripper_width_m)
            time.sleep(0.01)
        assert any(0.058 < width_m < 0.078 for width_m in widths_m)
        link.grip(35)
        assert link.read().gripper_width_m == pytest.approx(0.055, abs=0.001)
        assert sim.order("truth")["grip_force_n"] == 35
        link.grip(None)
        assert link.read().gripper_width_m == pytest.approx(0.08, abs=0.001)
        assert sim.record()["hand_commands"] == ["grasp", "move"]
        with pytest.raises(PlayError, match="at most 70"):
            link.grip(100)


def test_the_hand_is_homed_only_by_its_command(sim, tmp_path, capsys):
    sim.order("pose_as", opening_m=0.0)
    with open_link(sim) as link, pytest.raises(PlayError, match="home-hand"):
        link.grip(None)
    rig = tmp_path / "rig.yaml"
    rig.write_text(f"kind: franka\narm: {sim.arm}\ncameras: {{left: {{driver: realsense, serial: 1}}}}")
    assert main(["home-hand", "--rig", str(rig)]) == 0
    assert "80.0 mm" in capsys.readouterr().out
    assert sim.record()["hand_commands"] == ["homing"]


def test_an_end_effector_that_is_not_the_robot_files_shows_in_the_facts(sim):
    sim.order("pose_as", tcp_m=0.1234)
    with open_link(sim) as link:
        assert "20.0 mm" in link.facts().end_effector_fault


def test_an_older_system_is_told_its_fix(sim):
    sim.order("pose_as", version=9)
    with pytest.raises(BadInput, match=r"speaks protocol 9, .* speaks 10; update the robot to system 5\.9"):
        open_link(sim)


def test_a_real_time_kernel_is_insisted_on_by_default(sim):
    kernel, priority, _ = check_real_time(True, may_schedule_real_time())
    if kernel.status is priority.status is Status.OK:
        open_link(sim, require_real_time=True).close()
    else:
        with pytest.raises(BadInput, match=r"arm\.require_real_time: .*PREEMPT_RT"):
            open_link(sim, require_real_time=True)


def test_another_python_is_used_and_one_without_the_library_names_the_extra(sim, tmp_path):
    with open_link(sim, python=sys.executable) as link:
        assert link.read().mode is Mode.RESTING
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    with pytest.raises(BadInput, match=r"cannot import pylibfranka .*pip install '\.\[franka\]'"):
        open_link(sim, python=str(tmp_path / "bin" / "python"))
    with pytest.raises(BadInput, match=r"arm\.python: cannot run"):
        open_link(sim, python=str(tmp_path / "none"))
