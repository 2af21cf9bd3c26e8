"""Why set-up stops. Each message is fit to show to a user."""


class SetupError(Exception):
    """A step failed, or the machine lacks something that set-up can't supply."""

    exit_code = 1


class UsageError(SetupError):
    """The command line is wrong."""

    exit_code = 2
