"""The process that holds Gazebo's server: `worker.py CONNECTION LIFELINE`, both file descriptors.

It runs on whichever Python has Gazebo's bindings, and so uses nothing else but the standard library. With
no arguments, it prints the release that this Python has, or fails.
"""

import fcntl
import importlib
import os
import queue
import re
import select
import signal
import socket
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from multiprocessing.connection import Connection
from operator import mul
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# Each release's version of gz-sim, and the suffixes of gz.sim, gz.transport, gz.msgs, gz.math and sdformat.
RELEASES = {"Jetty": (10, "", "", "", "", ""), "Ionic": (9, "9", "14", "11", "8", "15")}
ROBOT = "robot"
CONTACTS_TOPIC = "/contacts"
_CLOCK_TOPIC = "/clock"

Vector = Sequence[float]
Contact = tuple[str, str, Sequence[Vector]]
"""A thing's collision, the one that it touches, and the place, the normal and the force between them."""


def import_gazebo() -> SimpleNamespace:
    errors = []
    for release, (version, sim, transport, msgs, math, sdformat) in RELEASES.items():
        modules = {
            "math": f"gz.math{math}",
            "sdformat": f"sdformat{sdformat}",
            "sim": f"gz.sim{sim}",
            "transport": f"gz.transport{transport}",
            **{name: f"gz.msgs{msgs}.{name}_pb2" for name in ("boolean", "clock", "contacts", "image")},
        }
        try:
            found = {name: importlib.import_module(module) for name, module in modules.items()}
        except ImportError as error:
            errors.append(f"{release}: {error}")
            continue
        # Releases after Jetty have its names, and the bindings don't tell their version.
        if re.search(rb"libgz-sim\d*\.so\.%d\b" % version, Path("/proc/self/maps").read_bytes()):
            return SimpleNamespace(release=release, **found)
        errors.append(f"{release}: gz-sim is not version {version}")
    sys.exit("; ".join(errors))


def confine_discovery() -> None:
    """Whatever GZ_IP says, discovery listens on every interface, and answers any host that writes to it.

    Everything here talks within this process, so each of its sockets can be made to hear only itself.
    """
    for entry in list(Path("/proc/self/fd").iterdir()):
        with suppress(FileNotFoundError):
            if not str(entry.readlink()).startswith("socket:"):
                continue
            with socket.socket(fileno=os.dup(int(entry.name))) as found:
                if (found.family, found.type) == (socket.AF_INET, socket.SOCK_DGRAM):
                    found.connect(("127.0.0.1", found.getsockname()[1]))


class World:
    """Each public method is a request. A pose is a position followed by a wxyz quaternion."""

    _ecm: Any = None

    def __init__(
        self,
        sdf: str,
        joints: list[str],
        things: list[str],
        cameras: dict[str, dict[str, list[str]]],
    ) -> None:
        """`cameras` has, for each kind of picture, the topics of each trigger and of its images."""
        gz = self._gz = import_gazebo()
        # Gazebo writes logs under HOME. Mesa's compiled shaders are worth keeping.
        os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        os.environ["HOME"] = str(Path(sdf).parent)
        self._node = gz.transport.Node()
        confine_discovery()
        self._fixture = gz.sim.TestFixture(sdf)
        self._fixture.on_pre_update(self._before_step)
        self._fixture.finalize()
        self._time_ns = 0
        # The joints report where they were put only after the next step.
        self._placed: list[float] | None = None
        self._step()
        ecm: Any = self._ecm
        if ecm is None:
            sys.exit("error: the server did not start")
        world = gz.sim.World(gz.sim.world_entity(ecm))
        robot = gz.sim.Model(world.model_by_name(ecm, ROBOT))
        self._joints = [gz.sim.Joint(robot.joint_by_name(ecm, name)) for name in joints]
        self._models = [gz.sim.Model(world.model_by_name(ecm, name)) for name in things]
        self._links = [gz.sim.Link(model.canonical_link(ecm)) for model in self._models]
        for joint in self._joints:
            joint.enable_position_check(ecm, True)
            joint.enable_velocity_check(ecm, True)

        self._images: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._triggers = {
            kind: [self._node.advertise(topic, gz.boolean.Boolean) for topic in sensors]
            for kind, sensors in cameras.items()
        }
        self._topics = {kind: list(chain(*sensors.values())) for kind, sensors in cameras.items()}
        for topic in chain(*self._topics.values()):
            self._subscribe(topic, gz.image.Image, self._images)
        self._await_cameras()

    def place(self, positions: Vector, poses: Mapping[int, Vector]) -> None:
        """Set the arm's and the fingers' joints, and the things at those indices, all at rest."""
        ecm, math = self._ecm, self._gz.math
        for joint, position in zip(self._joints, positions, strict=True):
            joint.reset_position(ecm, [position])
            joint.reset_velocity(ecm, [0.0])
        self._placed = [*positions, *[0.0] * len(positions)]
        for index, pose in poses.items():
            self._models[index].set_world_pose_cmd(ecm, math.Pose3d(*pose))
            self._links[index].set_linear_velocity(ecm, math.Vector3d())
            self._links[index].set_angular_velocity(ecm, math.Vector3d())

    def run(
        self, feedforward: list[Vector], gains: list[Vector], picture: str | None, feel: bool
    ) -> dict[str, Any]:
        """Take a step for each row of `feedforward`, and report on each step and on how the last one ended.

        The joints' forces are that row less `gains` times their positions and velocities.
        """
        ecm, joints = self._ecm, self._joints
        reply: dict[str, Any] = {"forces": [], "motion": [self._placed or self._motion()]}
        self._placed = None
        with self._contacts(feel) as contacts:
            for step, row in enumerate(feedforward, 1):
                motion = reply["motion"][-1]
                forces = [base - sum(map(mul, gain, motion)) for base, gain in zip(row, gains, strict=True)]
                for joint, force in zip(joints, forces, strict=True):
                    joint.set_force(ecm, [force])
                if picture and step == len(feedforward):
                    self._trigger(picture)
                self._step()
                reply["forces"].append(forces)
                reply["motion"].append(self._motion())
        reply["contacts"] = contacts
        reply["images"] = self._collect(self._topics[picture]) if picture else None
        reply["poses"] = [self._pose_of(link) for link in self._links]
        return reply

    def _before_step(self, info: Any, ecm: Any) -> None:
        # The server stands still between steps, so its entities can be read and commanded from outside.
        self._ecm, self._time_ns = ecm, round(info.sim_time.total_seconds() * 1e6) * 1000

    def _step(self) -> None:
        self._fixture.server().run(True, 1, False)

    def _motion(self) -> list[float]:
        ecm, joints = self._ecm, self._joints
        return [joint.position(ecm)[0] for joint in joints] + [joint.velocity(ecm)[0] for joint in joints]

    def _pose_of(self, link: Any) -> list[float]:
        pose = link.world_pose(self._ecm)
        return [*_xyz(pose), pose.rot().w(), *_xyz(pose.rot())]

    def _subscribe(self, topic: str, kind: Any, inbox: "queue.SimpleQueue[tuple[str, Any]]") -> None:
        self._node.subscribe(kind, topic, lambda message: inbox.put((topic, message)))

    def _await_cameras(self) -> None:
        """The renderer starts on a thread of its own, and makes the cameras some steps later."""
        while not all(trigger.has_connections() for trigger in chain(*self._triggers.values())):
            self._step()
            time.sleep(0.02)
        # The first pictures take seconds, which belong to the start and not to some later deadline.
        for kind in self._triggers:
            self._trigger(kind)
        self._step()
        self._collect(list(chain(*self._topics.values())))

    def _trigger(self, kind: str) -> None:
        """Within one process, the cameras have heard this by the time that it returns."""
        for trigger in self._triggers[kind]:
            trigger.publish(self._gz.boolean.Boolean(data=True))

    def _collect(self, topics: list[str]) -> dict[str, bytes] | None:
        """The images of the last step, or None if a render that was just ending took a trigger."""
        images = dict(self._images.get() for _ in topics)
        if any(_nanoseconds(image.header.stamp) != self._time_ns for image in images.values()):
            return None
        return {topic: image.data for topic, image in images.items()}

    @contextmanager
    def _contacts(self, wanted: bool) -> Iterator[list[Contact]]:
        """Filled, when the block ends, with those of its last step but one.

        A thing that touches nothing publishes nothing. Messages come in order, so the clock's tick for the
        last step says that no more are to come.
        """
        found: list[Contact] = []
        if not wanted:
            yield found
            return
        inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._subscribe(CONTACTS_TOPIC, self._gz.contacts.Contacts, inbox)
        self._subscribe(_CLOCK_TOPIC, self._gz.clock.Clock, inbox)
        yield found
        by_stamp: dict[int, list[Any]] = {}
        before_ns = 0
        while True:
            topic, message = inbox.get()
            if topic == CONTACTS_TOPIC:
                by_stamp.setdefault(_nanoseconds(message.header.stamp), []).extend(message.contact)
            elif _nanoseconds(message.sim) < self._time_ns:
                before_ns = _nanoseconds(message.sim)
            else:
                break
        for topic in (CONTACTS_TOPIC, _CLOCK_TOPIC):
            self._node.unsubscribe(topic)
        for contact in by_stamp.get(before_ns, []):
            for place, normal, wrench in zip(contact.position, contact.normal, contact.wrench, strict=True):
                vectors = [(each.x, each.y, each.z) for each in (place, normal, wrench.body_1_wrench.force)]
                found.append((contact.collision1.name, contact.collision2.name, vectors))


def _xyz(value: Any) -> list[float]:
    return [value.x(), value.y(), value.z()]


def _nanoseconds(stamp: Any) -> int:
    return int(stamp.sec * 10**9 + stamp.nsec)


def serve(connection: Connection, lifeline: int) -> None:
    # When the parent's end of this pipe closes, however it dies, the kernel ends this process by SIGIO.
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([lifeline], [], [], 0)[0]:
        return
    world = World(**connection.recv())
    connection.send(None)
    while True:
        request, arguments = connection.recv()
        connection.send(getattr(world, request)(**arguments))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(import_gazebo().release)
    else:
        serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
