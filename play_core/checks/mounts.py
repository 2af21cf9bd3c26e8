"""Watches for a camera that has been bumped, and calibrates it again where that can be checked."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from play_core.checks.landmarks import Landmarks
from play_core.checks.sight import Sight, overlap
from play_core.demos.views import read_observation, write_observation
from play_core.errors import BadInput, CameraFault, NeedsPerson
from play_core.geometry.poses import Array, invert
from play_core.sensing import Observation, View

# A camera that reports a pose this far from its reference's has been given a new calibration.
_NEW_CALIBRATION_M = 0.002
_LEAST_SHARED_M2, _MOST_DISPUTED_SHARE = 0.02, 0.02
# Someone may only be standing in the way. A look takes a second or more.
_MOST_BLIND_LOOKS = 120


class Mounts:
    """Compares each depth camera's views with its first from home, which is kept in `folder`.

    Args:
        moving: The cameras on the arm, which can be checked only at home.
        notify: Hears when a camera is no longer trusted, and when it is again.
    """

    def __init__(
        self, folder: Path, moving: Collection[str], most_shift_m: float, notify: Callable[[str], None]
    ) -> None:
        self._folder, self._moving, self._most_shift_m, self._notify = folder, moving, most_shift_m, notify
        self._landmarks: dict[str, Landmarks] = {}
        self._corrections: dict[str, Array] = {}
        self._doubted: dict[str, Array | None] = {}  # With the correction that the latest view asked for.
        self._checked: set[str] = set()
        self._blind_looks = 0
        with suppress(BadInput):
            views = read_observation(folder).views
            self._landmarks = {
                name: Landmarks(view) for name, view in views.items() if view.depth_m is not None
            }

    def checked(self, observation: Observation, is_home: bool) -> Observation:
        """Without the cameras that are not trusted, and with the poses of the others corrected.

        Raises CameraFault on finding a bump, for another look may settle it, and while no fixed camera
        is left; NeedsPerson if that lasts.
        """
        doubted_before, proposed = set(self._doubted), {}
        for name, view in observation.views.items():
            if view.depth_m is not None and (is_home or name not in self._moving):
                proposed[name] = self._doubted.get(name)
                self._check(name, view, is_home)
        if new := sorted(self._doubted.keys() - doubted_before):
            raise CameraFault(
                f"camera {' and '.join(new)}: has been bumped, and is not trusted until recalibrated"
            )
        witnesses = self._trusted(observation)
        for name in self._doubted.keys() & proposed.keys():
            self._recalibrate(name, observation.views[name], proposed[name], witnesses.values())
        views = self._trusted(observation)
        if self._doubted and not any(
            views[name].depth_m is not None for name in views.keys() - {*self._moving}
        ):
            names = " and ".join(sorted(self._doubted))
            self._blind_looks += 1
            if self._blind_looks <= _MOST_BLIND_LOOKS:
                raise CameraFault(f"camera {names}: is blocked, or has been bumped")
            raise NeedsPerson(
                f"camera {names}: has been bumped, or the furniture has; run `doctor`, and `calibrate` "
                f"each camera that it names. If it names none, delete {self._folder}",
                needs_restart=True,
            )
        self._blind_looks = 0
        return replace(observation, views=views)

    def _check(self, name: str, view: View, is_home: bool) -> None:
        landmarks = self._landmarks.get(name)
        # A pose on the arm varies with each parking, so only its first can tell of a new calibration.
        is_known = name in self._moving and name in self._checked
        self._checked.add(name)
        if landmarks is None or (not is_known and _is_recalibrated(landmarks, view)):
            if is_home:
                self._adopt(name, view)
            return
        corrected = _corrected(view, self._corrections.get(name))
        pose = landmarks.locate(corrected)
        if pose is not None and landmarks.gap_m(corrected.camera.base_from_camera, pose) < self._most_shift_m:
            if name in self._doubted:
                del self._doubted[name]
                self._notify(f"camera {name}: is back where it was, and is trusted again")
        else:
            self._doubted[name] = None if pose is None else invert(view.camera.base_from_camera) @ pose

    def _recalibrate(self, name: str, view: View, earlier: Array | None, witnesses: Collection[View]) -> None:
        """Two views in a row must give one pose, and in that pose it must agree with a trusted camera."""
        correction, landmarks, pose = self._doubted[name], self._landmarks[name], view.camera.base_from_camera
        if correction is None or earlier is None:
            return
        if landmarks.gap_m(pose @ earlier, pose @ correction) > self._most_shift_m / 2:
            return
        sight = Sight.of(_corrected(view, correction))
        shared = [
            one
            for witness in witnesses
            if (one := overlap(sight, Sight.of(witness))).agreed_m2 + one.disputed_m2 > _LEAST_SHARED_M2
        ]
        if shared and all(one.disputed_share < _MOST_DISPUTED_SHARE for one in shared):
            self._corrections[name] = correction
            del self._doubted[name]
            self._notify(
                f"camera {name}: saw things {landmarks.gap_m(pose, pose @ correction) * 1000:.0f} mm off, "
                "and is recalibrated for this session; tighten its mount and run `calibrate` when you can"
            )

    def _trusted(self, observation: Observation) -> dict[str, View]:
        return {
            name: _corrected(view, self._corrections.get(name))
            for name, view in observation.views.items()
            if name not in self._doubted
        }

    def _adopt(self, name: str, view: View) -> None:
        self._landmarks[name] = Landmarks(view)
        self._corrections.pop(name, None)
        self._doubted.pop(name, None)
        with suppress(OSError):
            write_observation(self._folder, Observation({name: view}))


def _is_recalibrated(landmarks: Landmarks, view: View) -> bool:
    then, now = landmarks.view.camera, view.camera
    return (
        (then.width, then.height) != (now.width, now.height)
        or not np.allclose(then.matrix, now.matrix, atol=0.01)
        or landmarks.gap_m(then.base_from_camera, now.base_from_camera) > _NEW_CALIBRATION_M
    )


def _corrected(view: View, correction: Array | None) -> View:
    """The correction is in the camera's own frame, so that it serves on the hand as on a stand."""
    if correction is None:
        return view
    return replace(
        view, camera=replace(view.camera, base_from_camera=view.camera.base_from_camera @ correction)
    )
