"""What travels on the bus and rests in the journal, and its msgpack form.

`arrived` and `sent` are `time.perf_counter()` on this machine; other times are on the EEG clock.
"""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import msgpack
import numpy as np

from parsewave.eeg.channels import Layout
from parsewave.eeg.preparation import Cleaning, Preparation
from parsewave.errors import ParsewaveError
from parsewave.io.markers import Cue, Marker
from parsewave.io.run_description import Segment
from parsewave.speech.words import Word
from parsewave.stats.terms import Fit, Term


@dataclass(frozen=True)
class Plan:
    """Everything that is settled before a session starts."""

    config: dict[str, Any]
    recording: str
    duration: float
    stream_name: str
    stream: Layout
    fitted: Layout
    preparation: Preparation
    cleaning: Cleaning
    regions: dict[str, np.ndarray]
    segments: list[Segment]
    terms: list[Term]
    model_hashes: dict[str, str]
    metric_columns: list[list[str]]
    simulated: bool


@dataclass(frozen=True)
class EegChunk:
    data: np.ndarray
    """(samples, channels) in volts."""
    stamps: np.ndarray
    arrived: float


@dataclass(frozen=True)
class Tick:
    """How far intake has come."""

    n_samples: int
    first_time: float
    last_time: float


@dataclass(frozen=True)
class ClockOffset:
    """What LSL would add to the EEG source's clock to get this machine's."""

    seconds: float
    arrived: float


@dataclass(frozen=True)
class SourceEnded:
    n_samples: int
    n_markers: int
    complete: bool
    """False if it was stopped early."""


@dataclass(frozen=True)
class HeardWord:
    word: Word
    time: float
    """NaN if the word has no onset or its segment no marker."""
    has_marker: bool


@dataclass(frozen=True)
class Metrics:
    """Of the word with the same sequence number."""

    values: dict[str, float]
    sent: float


@dataclass(frozen=True)
class Outcome:
    """Of the word with the same sequence number."""

    status: str
    sample: int | None
    worst_channel: int | None
    latency: float | None
    """From the arrival of the last sample that it needed to updated coefficients, in seconds.
    None if it was not used, or its metrics came later than that sample."""


@dataclass(frozen=True)
class FinalFit:
    word_class: str
    term: str
    fit: Fit


@dataclass(frozen=True)
class End:
    """The last message of every topic."""


_TYPES = {
    kind.__name__: kind
    for kind in (
        *(Segment, Plan, EegChunk, Tick, ClockOffset, SourceEnded, HeardWord, Metrics, Outcome),
        *(FinalFit, End, Layout, Preparation, Cleaning, Cue, Marker, Word, Fit, Term),
    )
}
_ARRAY, _RECORD = 1, 2


class MalformedMessage(ParsewaveError):
    pass


def encode(message: object) -> bytes:
    return msgpack.packb(message, default=_extension)


def decode(payload: bytes) -> Any:
    """Arrays come back read-only."""
    try:
        return msgpack.unpackb(payload, ext_hook=_from_extension)
    except (ValueError, TypeError, KeyError, RecursionError, msgpack.UnpackException) as error:
        raise MalformedMessage(f"A message cannot be read: {error!r}") from None


def _extension(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return msgpack.ExtType(_ARRAY, encode([value.dtype.str, value.shape, value.tobytes()]))
    if is_dataclass(value) and type(value).__name__ in _TYPES:
        content = {field.name: getattr(value, field.name) for field in fields(value)}
        return msgpack.ExtType(_RECORD, encode([type(value).__name__, content]))
    raise TypeError(f"A {type(value).__name__} cannot be sent.")


def _from_extension(code: int, payload: bytes) -> object:
    if code == _ARRAY:
        dtype, shape, data = msgpack.unpackb(payload)
        return np.frombuffer(data, dtype).reshape(shape)
    name, content = msgpack.unpackb(payload, ext_hook=_from_extension)
    return _TYPES[name](**content)
