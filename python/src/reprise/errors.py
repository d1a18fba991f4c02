"""The errors that the package raises on purpose."""

from collections.abc import Collection
from difflib import get_close_matches

import xarray as xr

from reprise.text import listed

_MOST_CHOICES = 16  # that a message lists


class InputError(ValueError):
    """Bad input. The message names the cause and a remedy."""


class ProgramError(RuntimeError):
    """The `reprise` program is missing, or it failed."""


class NotSolvedError(RuntimeError):
    """`solve` fell short of what was asked. `results` holds the best that it found."""

    def __init__(self, message: str, results: xr.Dataset) -> None:
        super().__init__(message)
        self.results = results


def require_one_of(name: object, known: Collection[str], what: str) -> None:
    if isinstance(name, str) and name in known:
        return
    if nearest := get_close_matches(str(name), known, n=1):
        remedy = f"Did you mean {nearest[0]!r}?"
    else:
        choices = listed([repr(str(each)) for each in known], _MOST_CHOICES)
        remedy = f"There {'is only' if len(known) == 1 else 'are'} {choices}."
    raise InputError(f"there is no {what} {name!r}. {remedy}")
