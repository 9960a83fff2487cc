"""The one error that users see without a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message names the cause and, where there is one, the cure."""
