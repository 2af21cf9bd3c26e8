import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
import yaml
from franka.franka_world import FR3, simulated_franka
from ros_arm.stand_in_world import stand_in

from play_cli.doctor.findings import Status
from play_cli.doctor.real_rig import real_rig_checks
from play_cli.doctor.runner import findings_of
from play_cli.main import main
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import load_real_rig


def doctor(*arguments, **variables):
    """The exit code, and the findings by their check."""
    command = [sys.executable, "-m", "play_cli", "doctor", "--json", *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=600, env=os.environ | variables, check=False
    )
    *lines, _, last = result.stdout.splitlines()
    rows = json.loads(last)["checks"]
    assert [line.split("  ")[0] for line in lines] == [row["status"] for row in rows]
    return result.returncode, {
        name: [row for row in rows if row["check"] == name] for name in {row["check"] for row in rows}
    }


def test_the_stand_in_is_clean_and_is_sent_no_goal(tmp_path):
    with stand_in(tmp_path) as robot:
        code, found = doctor("--rig", robot.rig_file)
        assert robot.counts()["goals"] == 0
    assert code == 0, found
    for name, lines in {
        "topics": 1,
        "qos": 1,
        "arm": 1,
        "clocks": 4,
        "calibration": 3,
        "tf": 4,
        "fingertips": 1,
    }.items():
        assert [row["status"] for row in found[name]] == ["ok"] * lines, found[name]


def test_a_failure_gives_exit_code_1_and_the_rest_is_still_checked():
    code, found = doctor(MUJOCO_GL="disable")
    assert code == 1
    assert "set MUJOCO_GL" in found["renderer"][0]["message"]
    statuses = [found[name][0]["status"] for name in ("renderer", "calibration", "resets")]
    assert statuses == ["failed", "not checked", "ok"]


@pytest.mark.parametrize("flag", ["--rig", "--tasks", "--config"])
def test_a_missing_input_is_bad_input(flag, tmp_path, capsys):
    assert main(["doctor", flag, str(tmp_path / "absent.yaml")]) == 2
    assert "absent.yaml: no such" in capsys.readouterr().err


def test_a_franka_is_checked_for_its_firmware_and_its_end_effector(tmp_path):
    def findings(*names):
        path, cameras = tmp_path / "rig.yaml", {"left": {"driver": "realsense", "recording": "none.db3"}}
        arm = sim.arm | {"require_real_time": True}
        path.write_text(yaml.safe_dump({"kind": "franka", "arm": arm, "cameras": cameras}))
        with ExitStack() as opened:
            checks = real_rig_checks(load_real_rig(path), str(path), FR3, UrdfKinematics(FR3), opened)
            return [finding for check in checks if check.name in names for finding in findings_of(check)]

    with simulated_franka() as sim:
        sim.order("pose_as", tcp_m=0.12)
        arm, firmware, fingertips = findings("arm", "firmware", "fingertips")
        assert (arm.status, firmware.status, fingertips.status) == (Status.OK, Status.OK, Status.FAILED)
        assert "correct it in Desk" in fingertips.message
        sim.order("pose_as", version=9)
        arm, firmware = findings("arm", "firmware")
    assert (arm.status, firmware.status) == (Status.NOT_CHECKED, Status.FAILED)
    assert "update the robot to system 5.9" in firmware.message
