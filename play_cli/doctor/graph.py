"""What a rig wants of a lab's ROS graph, what was found there, and the checks of one against the other."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from play_cli.doctor.findings import Finding, failed, not_checked, ok, warning
from play_rigs.hardware.camera_feed import UNIX_TIME_WITHIN_S
from play_rigs.rig_file import RealRigFile, RosRigFile

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO, JOINTS, WRENCH = (
    "sensor_msgs/msg/CameraInfo",
    "sensor_msgs/msg/JointState",
    "geometry_msgs/msg/WrenchStamped",
)

_LEAST_STEPS = 15


@dataclass(frozen=True)
class Wanted:
    """A topic, action or service, and the rig's setting that names it."""

    name: str
    setting: str
    types: tuple[str, ...]
    is_optional: bool = False

    @property
    def is_listened_to(self) -> bool:
        """Images are left to the cameras' own drivers."""
        return self.types[0] in (INFO, JOINTS, WRENCH)


class Publisher(NamedTuple):
    node: str
    type_name: str
    is_reliable: bool
    is_latched: bool


@dataclass
class Heard:
    """Each message's stamp, and this machine's Unix time when it came."""

    frame: str = ""
    stamps_s: list[float] = field(default_factory=list)
    arrivals_s: list[float] = field(default_factory=list)

    @property
    def rate_hz(self) -> float:
        """As sent: from the usual step between stamps, which lost messages hardly change. 0 if unknown."""
        steps_s = np.diff(np.unique(self.stamps_s))
        return 1 / float(np.median(steps_s)) if len(steps_s) >= _LEAST_STEPS else 0.0


@dataclass(frozen=True)
class Graph:
    """`offered` has the types of each topic that is published, and each action and service served."""

    offered: Mapping[str, set[str]]
    publishers: Mapping[str, list[Publisher]]
    heard: Mapping[str, Heard]

    def offers(self, one: Wanted) -> bool:
        return not self.offered.get(one.name, set()).isdisjoint(one.types)

    def is_silent(self, one: Wanted) -> bool:
        return one.is_listened_to and not self.heard.get(one.name, Heard()).stamps_s


def wanted_by(rig: RealRigFile) -> list[Wanted]:
    from play_nodes.outside.camera_topics import info_topic_beside

    wanted = []
    if isinstance(rig, RosRigFile):
        arm = rig.arm
        wanted += [
            Wanted(
                arm.trajectory_action, "arm.trajectory_action", ("control_msgs/action/FollowJointTrajectory",)
            ),
            Wanted(arm.gripper_action, "arm.gripper_action", ("control_msgs/action/GripperCommand",)),
            *(Wanted(topic, "arm.joint_state_topics", (JOINTS,)) for topic in arm.joint_state_topics),
        ]
        if arm.senses_force:
            wanted.append(Wanted(arm.wrench_topic, "arm.wrench_topic", (WRENCH,)))
        if arm.recovery_service:
            wanted.append(Wanted(arm.recovery_service, "arm.recovery_service", ("std_srvs/srv/Trigger",)))
    for name, camera in rig.cameras.items():
        if camera.color_topic:
            info_topic = camera.info_topic or info_topic_beside(camera.color_topic)
            wanted += [
                Wanted(
                    topic,
                    f"cameras.{name}.{setting}",
                    types,
                    setting == "info_topic" and bool(camera.intrinsics),
                )
                for setting, topic, types in (
                    ("color_topic", camera.color_topic, IMAGES),
                    ("depth_topic", camera.depth_topic, IMAGES),
                    ("info_topic", info_topic, (INFO,)),
                    ("depth_info_topic", camera.depth_info_topic, (INFO,)),
                )
                if topic
            ]
    return wanted


def check_topics(graph: Graph, wanted: list[Wanted], domain: int, network: str) -> Iterator[Finding]:
    needed = [one for one in wanted if not one.is_optional]
    where = f"check that ros_domain, now {domain}, is your drivers' ROS_DOMAIN_ID" + (
        ", and set `network: system` if they run on another machine"
        if network == "loopback"
        else ", and that they use the same RMW_IMPLEMENTATION and no firewall is between"
    )
    # Every node has these, whether or not it drives anything.
    if needed and not any(
        "/msg/" in kind and "rcl_interfaces" not in kind for kinds in graph.offered.values() for kind in kinds
    ):
        yield failed(f"nothing is published, not even {needed[0].name}; start your drivers, {where}")
        return
    faults = {one.name: fault for one in needed if (fault := _topic_fault(graph, one, wanted, where))}
    # By default a camera's info is looked for beside its colour, and so is lost with it.
    lost = {
        one.setting.replace("color_topic", "info_topic")
        for one in needed
        if one.types == IMAGES and not graph.offers(one)
    }
    for one in needed:
        if one.name in faults and not (one.types == (INFO,) and one.setting in lost):
            yield failed(faults[one.name], one.name)
    if not faults:
        yield ok(f"all {len(needed)} topics, actions and services are there, in domain {domain}")


def _topic_fault(graph: Graph, one: Wanted, wanted: list[Wanted], where: str) -> str | None:
    if graph.offers(one):
        nodes = [publisher.node for publisher in graph.publishers.get(one.name, ())]
        if one.types == IMAGES and len(nodes) > 1:
            return (
                f"{' and '.join(nodes)} both publish it; stop one, or give each camera a namespace of its own"
            )
        return (
            f"{nodes[0]} publishes it, but sends nothing; restart that driver"
            if graph.is_silent(one)
            else None
        )
    taken = {other.name for other in wanted}
    alike = [name for name, types in graph.offered.items() if name not in taken and types & set(one.types)]
    best = max((difflib.SequenceMatcher(None, name, one.name).ratio() for name in alike), default=0.0)
    close = difflib.get_close_matches(one.name, alike, n=3, cutoff=0.9 * best)
    fix = f"correct {one.setting}" + (f", perhaps to {' or '.join(close)}" if close else "")
    if types := graph.offered.get(one.name):
        return f"it is a {' and '.join(sorted(types))}, not a {one.types[0]}; {fix}"
    return f"it is not there; start its driver, or {fix}" + ("" if close else f"; {where}")


def check_qos(graph: Graph, wanted: list[Wanted]) -> Iterator[Finding]:
    """Play matches either reliability. What is left are offers that no subscriber can make good use of."""
    findings = [
        failed(
            f"{publisher.node} does not publish it as reliable and transient-local, so whoever starts later "
            "hears nothing; publish it with tf2's StaticTransformBroadcaster",
            "/tf_static",
        )
        for publisher in graph.publishers.get("/tf_static", ())
        if not (publisher.is_reliable and publisher.is_latched)
    ]
    found = {one: graph.publishers[one.name] for one in wanted if graph.publishers.get(one.name)}
    lossy = [one.name for one, publishers in found.items() if not all(p.is_reliable for p in publishers)]
    for one, publishers in found.items():
        if one.types == (INFO,) and any(p.is_latched and not p.is_reliable for p in publishers):
            fix = "have its driver publish it reliably, or give an `intrinsics` file"
            findings.append(
                warning(f"it is latched but best-effort, so it may never arrive; {fix}", one.name)
            )
    yield from findings
    if not findings and not found:
        yield not_checked("no topic of the rig is published")
    elif not findings:
        yield ok(f"play matches the publishers of all {len(found)} topics, {len(lossy)} of them best-effort")


def check_arm_clocks(graph: Graph, wanted: list[Wanted], limit_s: float) -> Iterator[Finding]:
    """Play goes by the stamps of the arm's joints, which are on the first of its topics."""
    for one in [one for one in wanted if one.types == (JOINTS,)][:1]:
        if graph.is_silent(one):
            yield not_checked("nothing was heard on it", one.name)
        else:
            heard = graph.heard[one.name]
            offset_s = float(np.max(np.subtract(heard.stamps_s, heard.arrivals_s)))
            yield clock_finding(one.name, offset_s, limit_s, limit_s, "/clock" in graph.offered)


def clock_finding(subject: str, offset_s: float, behind_s: float, ahead_s: float, has_clock: bool) -> Finding:
    """`offset_s` is stamp less time of arrival, for the quickest message; it may be that far either way."""
    if offset_s < -UNIX_TIME_WITHIN_S:
        cause = "are simulated time, from /clock" if has_clock else "are not Unix time"
        return failed(f"its stamps {cause}; start its driver with use_sim_time:=false", subject)
    side = "ahead of" if offset_s > 0 else "behind"
    message = f"its stamps are {abs(offset_s) * 1000:.0f} ms {side} this machine's clock"
    if -behind_s <= offset_s <= ahead_s:
        return ok(message, subject)
    return failed(f"{message}; synchronise the two machines with chrony", subject)
