"""The errors that a user's mistake raises."""


class CastleError(ValueError):
    """A bad pack, config, argument or action. The message is complete, so it needs no traceback."""


class IllegalActionError(CastleError):
    """An action that the mask forbids."""
