"""A tree of frames, as TF describes it. It knows the latest transform of each, and keeps no history."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, invert, make_pose


class _Edge(NamedTuple):
    parent: str
    transform: Any


def pose_of(position: Any, turn: Any) -> Array:
    """From the two halves of a ROS Pose or Transform."""
    return make_pose(
        [position.x, position.y, position.z], Rotation.from_quat([turn.x, turn.y, turn.z, turn.w])
    )


def poses_of(poses: Iterable[Any]) -> Array:
    """From one ROS Pose or more."""
    pairs = ((pose.position, pose.orientation) for pose in poses)
    rows = np.array([[p.x, p.y, p.z, q.x, q.y, q.z, q.w] for p, q in pairs])
    return make_pose(rows[:, :3], Rotation.from_quat(rows[:, 3:]))


class FrameTree:
    def __init__(self) -> None:
        self._edges: dict[str, _Edge] = {}
        self._parents: dict[str, set[str]] = {}

    def update(self, transforms: Iterable[Any]) -> None:
        """With TransformStamped messages."""
        for stamped in transforms:
            t, q = stamped.transform.translation, stamped.transform.rotation
            child, parent = stamped.child_frame_id.lstrip("/"), stamped.header.frame_id.lstrip("/")
            is_rigid = abs(q.x**2 + q.y**2 + q.z**2 + q.w**2 - 1) < 0.01 and np.isfinite(t.x + t.y + t.z)
            # The rest is what tf2 passes over.
            if is_rigid and child and parent and child != parent:
                self._edges[child] = _Edge(parent, stamped.transform)
                self._parents.setdefault(child, set()).add(parent)

    def frames(self) -> set[str]:
        return {*self._edges, *(edge.parent for edge in self._edges.values())}

    def conflicts(self) -> dict[str, set[str]]:
        """The frames that have been given more than one parent, with those parents."""
        return {child: set(parents) for child, parents in self._parents.items() if len(parents) > 1}

    def ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root of its tree."""
        chain = [frame.lstrip("/")]
        while (edge := self._edges.get(chain[-1])) and edge.parent not in chain:
            chain.append(edge.parent)
        return chain

    def lookup(self, target: str, source: str) -> Array | None:
        """`target_from_source`, or None if nothing joins them yet."""
        ups, downs = self.ancestors(source), self.ancestors(target)
        if (common := next((frame for frame in ups if frame in downs), None)) is None:
            return None
        return invert(self._along(downs[: downs.index(common)])) @ self._along(ups[: ups.index(common)])

    def _along(self, chain: list[str]) -> Array:
        pose = np.eye(4)
        for frame in chain:
            transform = self._edges[frame].transform
            pose = pose_of(transform.translation, transform.rotation) @ pose
        return pose
