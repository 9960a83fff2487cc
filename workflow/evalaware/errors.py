"""The one error that users see without a traceback, and what they are told of a full disk."""

import errno


class UserError(Exception):
    """Something that the user can mend. The message names the cause and, where there is one, the cure."""


class OutOfMemory(UserError):
    """The one fault of a job's own that another attempt, with more memory, can cure."""


def disk_is_full(folder: str) -> str:
    return f"The disk is full. Free space under {folder} and run again; finished work is kept."


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
