"""The errors that a user can act on. Each message names the cause and the remedy."""


class RationaleError(Exception):
    """A failure to show as one message, with no traceback. The command exits with 1."""


class UsageError(RationaleError):
    """A wrong name, setting or combination of options. The command exits with 2."""
