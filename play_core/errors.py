"""The errors that callers are expected to handle. Each message is one line, fit to show to a user."""


class PlayError(Exception):
    """Something failed while running."""

    exit_code = 1


class BadInput(PlayError):
    """A file, setting or argument is wrong. The message names the file, the field and the fix."""

    exit_code = 2


class NoFeasibleDemo(PlayError):
    """No demo can be carried out in this scene. The message has a further line for each demo."""

    exit_code = 3


class Interrupted(PlayError):
    """Play was asked to stop, as by Ctrl-C."""

    exit_code = 130

    def __init__(self) -> None:
        super().__init__("interrupted")


class AnchorNotFound(PlayError):
    """What a waypoint relates to could not be found, with confidence, in the scene."""


class MotionRefused(PlayError):
    """The safety gate refused a chunk. None of that chunk was executed."""


class MotionStopped(PlayError):
    """A motion ended early and the arm has braked: it was cancelled, or met too much force."""


class Halted(PlayError):
    """A real arm is at rest, and may not move until a person enables it."""
