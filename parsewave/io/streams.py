"""What an LSL stream says of itself, and how one is chosen. Live streams and XDF share both."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from parsewave.eeg.settings import check_size
from parsewave.errors import InputError, spelling_hint
from parsewave.io.stream_settings import StreamSettings, volts_per

if TYPE_CHECKING:
    import mne

_CHANNEL_TYPES = {"": "eeg", "eeg": "eeg", "exg": "eeg", "ekg": "ecg", "stim": "stim"} | {
    kind: kind for kind in ("eog", "ecg", "emg")
}
_IN_VOLTS = ("eeg", "eog", "ecg", "emg")


@dataclass(frozen=True)
class Stream:
    name: str
    kind: str
    host: str
    source_id: str
    uid: str
    sfreq: float
    """As it claims; 0 for markers."""
    dtype: str
    labels: list[str]
    types: list[str]
    units: list[str]

    @property
    def is_signal(self) -> bool:
        return self.sfreq > 0 and self.dtype != "string"

    def __str__(self) -> str:
        shape = f"{len(self.labels)} channels at {self.sfreq:g} Hz" if self.is_signal else "markers"
        return f"'{self.name}' ({self.kind}, {shape}{f', on {self.host}' * bool(self.host)})"


def describe_stream(info: dict[str, Any]) -> Stream:
    """From the stream's XML as pyxdf gives it: each tag has a list of texts, or of such dicts."""

    def first(element: Any, tag: str) -> Any:
        return (isinstance(element, dict) and (element.get(tag) or [""])[0]) or ""

    count = int(first(info, "channel_count"))
    listed = first(first(info, "desc"), "channels")
    channels = listed.get("channel", []) if isinstance(listed, dict) else []
    channels = [*channels, *[None] * count][:count]
    return Stream(
        name=first(info, "name"),
        kind=first(info, "type"),
        host=first(info, "hostname"),
        source_id=first(info, "source_id"),
        uid=first(info, "uid") or str(info.get("stream_id", "")),
        sfreq=float(first(info, "nominal_srate") or 0),
        dtype=first(info, "channel_format"),
        labels=[
            (first(channel, "label") or first(channel, "name")).strip() or f"ch{number}"
            for number, channel in enumerate(channels, 1)
        ],
        types=[first(channel, "type") for channel in channels],
        units=[first(channel, "unit") for channel in channels],
    )


def streams_named(wanted: str, streams: Sequence[Stream]) -> list[Stream]:
    """`NAME`, or `NAME@` and its host, source id or uid."""
    return [stream for stream in streams if stream.name == wanted] or [
        stream
        for stream in streams
        if wanted in (f"{stream.name}@{mark}" for mark in _marks(stream) if mark)
    ]


def choose_stream(wanted: str, streams: Sequence[Stream], where: str) -> Stream:
    """Never the first of several: it may be the next room's participant."""
    found = streams_named(wanted, streams)
    if not found:
        hint = spelling_hint(wanted, (stream.name for stream in streams))
        raise InputError(
            f"There is no stream '{wanted}' {where}. Streams: {list_streams(streams)}.{hint}"
        )
    if len(found) > 1:
        choices = " or ".join(f"'{unique_name(stream, streams)}'" for stream in found)
        raise InputError(f"{len(found)} streams {where} are named '{wanted}'. Write {choices}.")
    return found[0]


def unique_name(stream: Stream, streams: Sequence[Stream]) -> str:
    names = [stream.name, *(f"{stream.name}@{mark}" for mark in _marks(stream) if mark)]
    return next((name for name in names if len(streams_named(name, streams)) == 1), names[-1])


def list_streams(streams: Sequence[Stream]) -> str:
    return ", ".join(map(str, streams)) or "none"


def _marks(stream: Stream) -> tuple[str, str, str]:
    return stream.host, stream.source_id, stream.uid


def require_signal(stream: Stream, what: str) -> Stream:
    if not stream.is_signal:
        raise InputError(f"The stream {stream} cannot be {what}: it has no sampling rate.")
    return stream


def eeg_info(stream: Stream, sfreq: float) -> "mne.Info":
    import mne

    require_signal(stream, "EEG")
    check_size(f"The stream '{stream.name}'", len(stream.labels), sfreq)
    counts = Counter(stream.labels)
    names = [
        f"{label}-{number}" if counts[label] > 1 else label
        for number, label in enumerate(stream.labels, 1)
    ]
    return mne.create_info(names, sfreq, _channel_types(stream), verbose="error")


def declared_scale(stream: Stream, settings: StreamSettings) -> np.ndarray:
    """(channels,) volts per step; 1 for what is no voltage, and NaN where the unit is unknown."""
    return np.array(
        [
            settings.unit or volts_per(unit) or math.nan
            if kind in _IN_VOLTS
            else volts_per(unit) or 1.0
            for kind, unit in zip(_channel_types(stream), stream.units, strict=True)
        ]
    )


def _channel_types(stream: Stream) -> list[str]:
    types = [_CHANNEL_TYPES.get(kind.lower(), "misc") for kind in stream.types]
    # A stream that is taken as EEG has EEG in it, whatever it calls its channels.
    return types if "eeg" in types else [kind.replace("misc", "eeg") for kind in types]


def marker_names(stream: Stream, sample: Sequence[Any]) -> list[str]:
    """Text, a code, or with a channel per marker the labels of those that are not zero."""
    if stream.dtype == "string":
        return [sample[0]]
    if len(sample) > 1:
        return [label for label, value in zip(stream.labels, sample, strict=True) if value]
    return [f"{sample[0]:.15g}"] * bool(sample[0] or not stream.sfreq)


def mono(samples: np.ndarray) -> np.ndarray:
    """An audio stream's (samples, channels) as (samples,) float32, with full scale at 1."""
    full_scale = -float(np.iinfo(samples.dtype).min) if samples.dtype.kind == "i" else 1.0
    return np.nan_to_num(samples.mean(axis=1) / full_scale).astype(np.float32)
