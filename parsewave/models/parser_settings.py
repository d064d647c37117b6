"""Which models and beams give the metrics, and their limits."""

from collections.abc import Sequence
from numbers import Integral

from pydantic import Field, field_validator

from parsewave.errors import InputError
from parsewave.settings import OneOrMore, Settings

MAX_K = 5000
MAX_BEAMS = 16
MAX_SENTENCE_TOKENS = 1000


def checked_beams(k: int | Sequence[int]) -> list[int]:
    sizes = list(dict.fromkeys(k)) if hasattr(k, "__iter__") else [k]
    if not all(isinstance(size, Integral) and 1 <= int(size) <= MAX_K for size in sizes):
        raise InputError(f"k must be a whole number from 1 to {MAX_K}, not {k}.")
    if not 1 <= len(sizes) <= MAX_BEAMS:
        raise InputError(f"Give 1 to {MAX_BEAMS} beam sizes, not {len(sizes)}.")
    return [int(size) for size in sizes]


def sentence_too_long(words: list[str]) -> InputError:
    return InputError(
        f"The sentence that begins '{' '.join(words[:6])}' is over {MAX_SENTENCE_TOKENS} tokens "
        "long. End sentences with . ! or ?"
    )


class ParserSettings(Settings):
    models: OneOrMore[str] = ["rnng"]
    k: OneOrMore[int] = [200]
    fast_track: bool = True
    extra_delay: float = Field(default=0.0, ge=0)

    _check_k = field_validator("k")(staticmethod(checked_beams))
