"""Checks of what cameras deliver."""

from collections.abc import Collection, Iterator

from play_cli.doctor.findings import Finding, failed, not_checked, ok, warning
from play_core.checks.cameras import NO_DEPTH, check_calibration
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState, Observation
from play_rigs.hardware.camera_settings import CameraSettings

_AMPLE_SHARE, _LEAST_SHARE = 0.7, 0.3
_LEAST_HZ = 1.0


def rate_finding(name: str, settings: CameraSettings, rate_hz: float, sent_hz: float) -> Finding:
    """`sent_hz` is what a ROS driver's small camera_info shows that it sends; 0 if that is unknown."""
    if settings.driver == "realsense":
        sent_hz = 0 if settings.recording else settings.rate_hz
        fix = "give each camera a USB 3 controller of its own, or lower its width, height or rate_hz"
    else:
        fix = "lower its size or rate, use its compressed topics, or have its driver publish reliably"
    message = f"{rate_hz:.1f} Hz" + (f" of {sent_hz:.3g}" if sent_hz else "") + ", with all cameras on"
    if rate_hz < _LEAST_SHARE * sent_hz:
        return failed(f"{message}; {fix}", name)
    if rate_hz < _AMPLE_SHARE * sent_hz:
        return warning(f"{message}; {fix}", name)
    if rate_hz < _LEAST_HZ:
        return warning(f"{message}, so play will wait for each view; raise its driver's rate", name)
    return ok(message, name)


def calibration_findings(
    observation: Observation, kinematics: Kinematics, state: ArmState, on_hand: Collection[str]
) -> Iterator[Finding]:
    report = check_calibration(observation, kinematics, state, on_hand)
    for name in observation.views:
        if name in report.faults:
            yield failed(report.faults[name], name)
        elif name in report.confirmed:
            yield ok(f"it agrees with {report.confirmed[name]}", name)
        else:
            why = report.unchecked[name]
            sequel = "it does face the workspace" if why == NO_DEPTH else "a real rig will not play like that"
            yield not_checked(f"{why}; {sequel}", name)
