"""The cameras as the play loop sees them: it waits out darkness and dropouts, and leaves out a bumped one."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress

import numpy as np

from play_core.checks.mounts import Mounts
from play_core.errors import CameraFault, Interrupted, NeedsPerson
from play_core.sensing import Cameras, Observation
from play_core.settings import PlaySettings

_RETRY_S, _POLL_S = 1.0, 0.05
_BRIGHT_QUANTILE = 0.95


class Lookout:
    """Implements `Cameras`.

    Args:
        moving: The cameras on the arm, whose pictures may be dark for being close to something.
        is_home: Whether the arm is parked.
        on_fault: Hears once of each time that there is no view.
    """

    def __init__(
        self,
        cameras: Cameras,
        mounts: Mounts,
        settings: PlaySettings,
        moving: Collection[str],
        is_home: Callable[[], bool],
        stopping: Callable[[], bool],
        on_fault: Callable[[str], None],
    ) -> None:
        self._cameras, self._mounts, self._settings, self._moving = cameras, mounts, settings, moving
        self._is_home, self._stopping, self._on_fault = is_home, stopping, on_fault
        self._is_told = False

    def observe(self) -> Observation:
        """Looks twice before it raises CameraFault, and no longer, since an attempt may be under way."""
        with suppress(CameraFault):
            return self._look()
        self._rest()
        return self._look()

    def await_view(self, is_over: Callable[[], bool]) -> None:
        """Until there is one, or `is_over`. Raises Interrupted, and NeedsPerson after `patience_h`."""
        end_s = time.monotonic() + self._settings.patience_h * 3600
        while not is_over():
            self._rest()
            try:
                self._look()
            except CameraFault as fault:
                if time.monotonic() > end_s:
                    raise NeedsPerson(str(fault)) from None
            else:
                return

    def _look(self) -> Observation:
        try:
            observation = self._cameras.observe()
            self._check_light(observation)
            observation = self._mounts.checked(observation, self._is_home())
        except CameraFault as fault:
            if not self._is_told:
                self._on_fault(str(fault))
            self._is_told = True
            raise
        self._is_told = False
        return observation

    def _rest(self) -> None:
        for _ in range(round(_RETRY_S / _POLL_S)):
            if self._stopping():
                raise Interrupted
            time.sleep(_POLL_S)

    def _check_light(self, observation: Observation) -> None:
        for name in sorted(observation.views.keys() - {*self._moving} or observation.views):
            brightness = np.quantile(observation.views[name].rgb[::8, ::8].max(axis=-1), _BRIGHT_QUANTILE)
            if brightness < self._settings.least_brightness:
                raise CameraFault(f"camera {name}: it is too dark; turn the lights on, or uncover it")
