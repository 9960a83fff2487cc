"""Errors for an argument of the wrong type, in the words of the public functions."""

from os import PathLike
from pathlib import Path
from typing import Any

from evalaware.errors import UserError
from evalaware.paths import user_path


def wrong_type(name: str, wanted: str, given: Any) -> UserError:
    shown = " ".join(repr(given).split())
    return UserError(f"{name} must be {wanted}, and not the {type(given).__name__} {shown:.60}.")


def check_type(name: str, given: Any, kind: Any, wanted: str) -> None:
    if not isinstance(given, kind):
        raise wrong_type(name, wanted, given)


def check_choice(name: str, given: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(given, str) or given not in choices:
        raise UserError(f"There is no {name} named {given!s:.60}. Choose from: {', '.join(choices)}.")


def given_path(name: str, given: Any) -> Path:
    check_type(name, given, str | PathLike, "a string or a Path")
    return user_path(Path(given))
