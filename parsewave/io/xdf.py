"""XDF files, through the clock model and the choice of streams that live sessions use."""

import logging
import math
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from parsewave.eeg.timeline import RESET_SECONDS, SenderClock, Timeline
from parsewave.errors import InputError
from parsewave.io.markers import Marker
from parsewave.io.stream_settings import StreamSettings
from parsewave.io.streams import (
    Stream,
    choose_stream,
    describe_stream,
    list_streams,
    marker_names,
    require_signal,
)

_OUTSIDE_SECONDS = 60.0


class XdfFile:
    """Times are on the clock of the machine that recorded it."""

    def __init__(self, path: Path, settings: StreamSettings) -> None:
        import pyxdf

        logging.getLogger("pyxdf").setLevel(logging.ERROR)
        # Its own dejittering would smear gaps.
        contents, _ = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
        self._where, self._settings = f"in {path}", settings
        self._streams = [describe_stream(content["info"]) for content in contents]
        self._contents = dict(zip(map(id, self._streams), contents, strict=True))
        self.eeg = require_signal(self._choose_eeg(), "EEG")
        self.samples: np.ndarray = self._contents[id(self.eeg)]["time_series"]
        if not len(self.samples):
            raise InputError(f"The stream {self.eeg} {self._where} has no samples.")
        self.timeline = Timeline(settings.sfreq or self.eeg.sfreq)
        stamps = _synchronised(self._contents[id(self.eeg)]) - settings.eeg_delay
        self.times = np.append(self.timeline.step(stamps), self.timeline.finish())

    def markers(self) -> list[Marker]:
        """Those of the named stream; by default, of every marker stream but the words'."""
        words = self._settings.words and self._choose(self._settings.words)
        streams = [s for s in self._streams if not s.is_signal and s is not words]
        if self._settings.markers:
            streams = [self._choose(self._settings.markers)]
        return [marker for stream in streams for marker in self._markers_of(stream)]

    def word_markers(self) -> list[Marker]:
        return self._markers_of(self._choose(self._settings.words))

    def audio(self) -> tuple[float, np.ndarray, np.ndarray]:
        """The rate, the (samples, channels), and their times."""
        stream = require_signal(self._choose(self._settings.audio), "audio")
        content = self._contents[id(stream)]
        return stream.sfreq, content["time_series"], self._placed(_synchronised(content))

    def _choose(self, wanted: str) -> Stream:
        return choose_stream(wanted, self._streams, self._where)

    def _choose_eeg(self) -> Stream:
        if self._settings.eeg:
            return self._choose(self._settings.eeg)
        found = [s for s in self._streams if s.kind.lower() == "eeg" and s.is_signal]
        if len({stream.name for stream in found}) != 1:
            raise InputError(
                f"There are {len(found) or 'no'} streams of type EEG {self._where}. Name one with "
                f"--eeg or streams.eeg. Streams: {list_streams(self._streams)}."
            )
        return choose_stream(found[0].name, found, self._where)

    def _markers_of(self, stream: Stream) -> list[Marker]:
        content = self._contents[id(stream)]
        times = self._placed(_synchronised(content)).tolist()
        return [
            Marker(name, time)
            for sample, time in zip(content["time_series"], times, strict=True)
            for name in marker_names(stream, sample)
        ]

    def _placed(self, stamps: np.ndarray) -> np.ndarray:
        """A file has no arrival times. A stream keeps its shift until its own stamps jump."""
        times, previous, shift = stamps.copy(), self.times[0], 0.0
        jumps = np.flatnonzero(np.abs(np.diff(stamps)) > RESET_SECONDS / 2) + 1
        for start, end in pairwise([0, *jumps, len(stamps)] if len(stamps) else []):
            earliest = previous if start else previous - _OUTSIDE_SECONDS
            if not earliest <= stamps[start] + shift <= self.times[-1] + _OUTSIDE_SECONDS:
                shift = self.timeline.place(stamps[start], previous) - stamps[start]
            times[start:end] += shift
            previous = times[end - 1]
        return times


def _synchronised(content: dict[str, Any]) -> np.ndarray:
    """A stream's stamps, each with the offsets that were measured on the clock that made it."""
    stamps, measured = np.asarray(content["time_stamps"], float), content["clock_times"]
    offsets = np.array(content["clock_values"])
    if not len(offsets) or not len(stamps):
        return stamps
    resets = np.flatnonzero(np.abs(np.diff(offsets)) > RESET_SECONDS) + 1
    eras = [range(*ends) for ends in pairwise([0, *resets, len(offsets)])]
    spans = np.array([[measured[era[0]], measured[era[-1]]] for era in eras])
    steps = np.diff(stamps, prepend=-math.inf)
    current, owner = 0, np.zeros(len(stamps), int)
    for start, end in pairwise([*np.flatnonzero(np.abs(steps) > RESET_SECONDS), len(stamps)]):
        # A clock that went back is a later one. Of those left, the nearest in time made the stamp.
        current = min(current + (steps[start] < 0), len(eras) - 1)
        distance = np.abs(stamps[start] - np.clip(stamps[start], *spans[current:].T))
        owner[start:end] = current = current + int(distance.argmin())
    clock, times = SenderClock(), stamps.copy()
    for number, era in enumerate(eras):
        for index in era:
            clock.measure(measured[index], offsets[index])
        times[owner == number] = clock.synchronise(stamps[owner == number])
    return times
