"""Checks of arguments, whose messages name the parameter."""

import numbers
import os
from typing import Any


def whole(name: str, value: Any, least: int = 0, most: int = 2**31 - 1) -> int:
    if type(value) is not int and not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
    return int(value)


def real(name: str, value: Any) -> float:
    if not isinstance(value, float | int | numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, *choices: object) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def shown(path: str | os.PathLike[str]) -> str:
    """A path as valid Unicode, for messages."""
    return os.fsencode(path).decode(errors="replace")
