"""The errors that are shown to users as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ParsewaveError(Exception):
    """A run cannot go on, for the reason in the message."""


class InputError(ParsewaveError, ValueError):
    """A file, argument or setting cannot be used. The message names it and says why."""


def spelling_hint(given: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known name is close."""
    return "".join(f" Did you mean '{name}'?" for name in get_close_matches(given, list(known), 1))
