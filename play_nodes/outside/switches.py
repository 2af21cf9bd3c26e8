"""The services that stop and enable a real arm."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import Trigger

from play_core.errors import PlayError
from play_rigs.hardware.drive import HardwareDrive
from play_rigs.hardware.latch import Latch

STOP = "/robot_play/stop"
ENABLE = "/robot_play/enable"


def offer_switches(node: Any, latch: Latch, drive: HardwareDrive) -> None:
    """Both answer while the node is busy with a motion."""
    any_time = ReentrantCallbackGroup()

    def offer(name: str, act: Callable[[], None], message: str) -> None:
        def respond(*_: Any) -> Any:
            try:
                act()
            except PlayError as error:
                return Trigger.Response(success=False, message=str(error))
            return Trigger.Response(success=True, message=f"{latch.arm}: {message}")

        node.create_service(Trigger, name, respond, callback_group=any_time)

    offer(STOP, lambda: drive.stop(f"{STOP} was called"), "halted")
    offer(ENABLE, latch.enable, "enabled")
