"""The errors that callers are expected to handle. Each message is one line, fit to show to a user."""


class PlayError(Exception):
    """Something failed while running."""

    exit_code = 1


class BadInput(PlayError):
    """A file, setting or argument is wrong. The message names the file, the field and the fix."""

    exit_code = 2


class NeedsPerson(PlayError):
    """Play cannot go on until someone has done what the message says.

    With `needs_restart`, that includes something for which the rig must be free.
    """

    def __init__(self, message: str, *, needs_restart: bool = False) -> None:
        super().__init__(message)
        self.needs_restart = needs_restart


class NoFeasibleDemo(NeedsPerson):
    """No demo can be carried out in this scene. The message has a further line for each demo."""

    exit_code = 3


class Interrupted(PlayError):
    """Play was asked to stop, as by Ctrl-C."""

    exit_code = 130

    def __init__(self) -> None:
        super().__init__("interrupted")


class NodeLost(PlayError):
    """Another node has crashed or hung. The launchers know this exit code, and start the nodes again."""

    exit_code = 75


class SimulationUnstable(PlayError):
    """The physics has blown up."""

    def __init__(self, message: str = "the simulation became unstable; check the scene's masses and sizes"):
        super().__init__(message)


class CameraFault(PlayError):
    """There is no view to go by just now: a camera has dropped out, or it is too dark."""


class VlmUnavailable(PlayError):
    """The model gave no reply in time, or may not be asked."""


class AnchorNotFound(PlayError):
    """What a waypoint relates to could not be found, with confidence, in the scene."""


class MotionRefused(PlayError):
    """The safety gate refused a chunk. None of that chunk was executed."""


class MotionStopped(PlayError):
    """A motion ended early and the arm has braked: it was cancelled, or met too much force."""


class MotionCancelled(MotionStopped):
    """It was stopped because its caller asked, and for no other reason."""


class Halted(PlayError):
    """A real arm is at rest, and may not move until a person enables it."""
