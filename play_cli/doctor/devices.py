"""A real rig's devices, each opened when a check first needs it. Nothing here can command a motion."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from play_cli.doctor.findings import CannotCheck
from play_cli.doctor.frames import has_whole_arm
from play_cli.doctor.graph import Graph, Wanted, wanted_by
from play_core.errors import BadInput, PlayError
from play_core.geometry.poses import Array
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState, Observation
from play_nodes.outside.rig import open_arm, uses_ros
from play_rigs.hardware.camera_set import CameraHealth, CameraSet
from play_rigs.hardware.latch import Latch
from play_rigs.hardware.link import ArmLink
from play_rigs.rig_file import FrankaRigFile, RealRigFile, RosRigFile
from play_rigs.robot import Robot

if TYPE_CHECKING:
    from play_nodes.outside.transforms import Transforms

_COUNTING_S = 2.0
_POLL_S = 0.1
_STILL_RAD = 0.003


@dataclass(frozen=True)
class Placed:
    """Views with their poses, of the cameras that have one, and why each other has none."""

    observation: Observation
    state: ArmState
    mount_from_camera: dict[str, Array]
    faults: dict[str, str]


class Devices:
    """What is opened is left in `opened`, to be closed."""

    def __init__(self, rig: RealRigFile, robot: Robot, kinematics: Kinematics, opened: ExitStack) -> None:
        self.rig, self._robot, self._kinematics, self._opened = rig, robot, kinematics, opened

    @property
    def patience_s(self) -> float:
        """The longest that the rig's file lets a device take to start and answer."""
        cameras_s = max(camera.start_timeout_s + camera.timeout_s for camera in self.rig.cameras.values())
        return max(cameras_s, self.rig.arm.connect_timeout_s if isinstance(self.rig, RosRigFile) else 0)

    @cached_property
    def node(self) -> Any:
        if not uses_ros(self.rig):
            return None
        try:
            from play_nodes.outside.ros import outside_node
        except ImportError:
            raise CannotCheck("ROS does not load") from None
        return self._opened.enter_context(outside_node(self.rig.ros_domain, self.rig.network, "doctor"))

    @cached_property
    def wanted(self) -> list[Wanted]:
        if self.node is None:
            raise CannotCheck("this rig uses no ROS driver")
        return wanted_by(self.rig)

    @cached_property
    def graph(self) -> Graph:
        wanted = self.wanted
        from play_cli.doctor.survey import survey

        starts_s = [camera.start_timeout_s for camera in self.rig.cameras.values()]
        timeout_s = self.rig.arm.connect_timeout_s if isinstance(self.rig, RosRigFile) else min(starts_s)
        return survey(self.node, wanted, timeout_s)

    def lacks_topics(self, section: str) -> bool:
        """Whether a part of the rig would only be waited for in vain."""
        own = [one for one in self.wanted if one.setting.startswith(f"{section}.")] if self.node else []
        return any(not self.graph.offers(one) for one in own if not one.is_optional)

    def transforms(self) -> "Transforms":
        """As they are now. They are not listened to any longer, which is costly at an arm's rate."""
        graph = self.graph
        from play_nodes.outside.transforms import Transforms

        if not graph.offered.keys() & {"/tf", "/tf_static"}:
            raise CannotCheck("nothing publishes TF")
        with Transforms(self.node, moving=True) as transforms:
            deadline_s = time.monotonic() + self.patience_s / 4
            while not has_whole_arm(transforms, self._kinematics) and time.monotonic() < deadline_s:
                time.sleep(_POLL_S)
            # For the cameras' frames, and for any second parent.
            time.sleep(_COUNTING_S / 2)
        return transforms

    @cached_property
    def _sole_use(self) -> bool:
        try:
            self._opened.enter_context(Latch(self.rig.arm_name).sole_use())
        except BadInput:
            return False
        return True

    def _require_sole_use(self) -> None:
        if not self._sole_use:
            raise CannotCheck("another command is using this rig; end it, and run doctor again")

    @cached_property
    def connection(self) -> ArmLink | PlayError:
        """The arm, or why it cannot be had."""
        self._require_sole_use()
        rig = self.rig
        if isinstance(rig, FrankaRigFile):
            # That has its own check, and reading the arm does not need it.
            rig = rig.model_copy(update={"arm": rig.arm.model_copy(update={"require_real_time": False})})
        elif self.lacks_topics("arm"):
            raise CannotCheck("the arm's topics and actions are not all there")
        try:
            return self._opened.enter_context(closing(open_arm(rig, self._robot, self.node)))
        except PlayError as error:
            return error

    @property
    def link(self) -> ArmLink:
        if isinstance(self.connection, PlayError):
            raise CannotCheck("the arm cannot be read")
        return self.connection

    def state(self) -> ArmState:
        return self.link.read().state(self._kinematics)

    def at_rest(self, sense: Callable[[], Any]) -> tuple[Any, ArmState]:
        """What `sense` gives, and the state that the arm had all the while."""
        before, sensed, after = self.state(), sense(), self.state()
        if np.abs(after.positions_rad - before.positions_rad).max() > _STILL_RAD:
            raise CannotCheck("the arm is moving; let it rest, and run doctor again")
        return sensed, after

    @contextmanager
    def _cameras(self, names: Iterable[str], placed: bool) -> Iterator[CameraSet]:
        from play_nodes.outside.cameras import open_cameras

        rig = self.rig.model_copy(update={"cameras": {name: self.rig.cameras[name] for name in names}})
        with open_cameras(
            rig, self.node, self._kinematics, lambda _: self.state().base_from_tcp, placed=placed
        ) as cameras:
            yield cameras

    @cached_property
    def streaming(self) -> tuple[dict[str, CameraHealth], str | None]:
        """The health of each camera that is there, with all of them on; and why they give no joint view."""
        self._require_sole_use()
        if not (names := [name for name in self.rig.cameras if not self.lacks_topics(f"cameras.{name}")]):
            raise CannotCheck("no camera's topics are there")
        healths: dict[str, CameraHealth] = {}
        try:
            with self._cameras(names, placed=False) as cameras:
                _await_health(cameras, max(self.rig.cameras[name].start_timeout_s for name in names))
                time.sleep(_COUNTING_S)
                # Play, too, bears with a hitch for this long.
                healths = _await_health(cameras, max(self.rig.cameras[name].timeout_s for name in names))
                if not any(health.fault for health in healths.values()):
                    cameras.observe()
        except PlayError as error:
            return healths, str(error)
        return healths, None

    def placed(self, names: list[str]) -> Placed:
        """A camera that has no pose keeps all from opening, so those are found by opening each alone."""
        try:
            return self._look(names, {})
        except PlayError:
            faults = {}
        for name in names:
            try:
                self._look([name], {})
            except PlayError as error:
                faults[name] = str(error)
        if others := [name for name in names if name not in faults]:
            return self._look(others, faults)
        return Placed(Observation({}), self.state(), {}, faults)

    def _look(self, names: list[str], faults: dict[str, str]) -> Placed:
        with self._cameras(names, placed=True) as cameras:
            observation, state = self.at_rest(cameras.observe)
            return Placed(observation, state, cameras.mount_from_camera, faults)


def _await_health(cameras: CameraSet, timeout_s: float) -> dict[str, CameraHealth]:
    """Each camera's first report without a fault, or else its last."""
    deadline_s, healths = time.monotonic() + timeout_s, cameras.health()
    while any(health.fault for health in healths.values()) and time.monotonic() < deadline_s:
        time.sleep(_POLL_S)
        healths |= {name: health for name, health in cameras.health().items() if healths[name].fault}
    return healths
