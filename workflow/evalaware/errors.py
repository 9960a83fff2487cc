"""The one error that users see without a traceback, and how to tell a full disk or memory."""

import difflib
import errno
import re
from collections.abc import Iterable


class UserError(Exception):
    """Something that the user can mend. The message names the cause and, where there is one, the cure."""


class OutOfMemory(UserError):
    """The one fault of a job's own that another attempt, with more memory, can cure."""


def is_out_of_memory(error: BaseException) -> bool:
    """torch's own errors are told by their words, so that this needs no import of it."""
    in_words = isinstance(error, RuntimeError) and re.search(r"out of memory|can't allocate memory", str(error))
    return isinstance(error, OutOfMemory | MemoryError) or bool(in_words) or getattr(error, "errno", 0) == errno.ENOMEM


def disk_is_full(folder: str) -> str:
    return f"The disk is full. Free space under {folder} and run again; finished work is kept."


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def close_matches(name: str, known: Iterable[str]) -> str:
    return f"Close: {', '.join(difflib.get_close_matches(name, list(known), n=3, cutoff=0.3)) or 'none'}."


def cause_of(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    return disk_is_full("the output folder") if is_disk_full(error) else f"{error}. Check that the folder is writable."
