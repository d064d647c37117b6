"""A journal's EEG: its times, gaps and markers, and `eeg_raw.fif`."""

import math
import shutil
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import mne
import numpy as np

from parsewave.eeg.clock import padded_stamps
from parsewave.io.markers import Marker, harmless
from parsewave.io.montage import info_of
from parsewave.io.recording import GAP, RESET
from parsewave.io.session import Session
from parsewave.io.streamed_raw import write_raw
from parsewave.nodes.bus import read_topic
from parsewave.nodes.clock import SessionClock
from parsewave.nodes.messages import (
    EegStamps,
    Notice,
    Plan,
    Tick,
    WordMarker,
)
from parsewave.speech.marked_words import is_word


class Timing:
    """The clock is run again here, so the record has all the EEG even if its node was cut off."""

    def __init__(self, journal: Path, plan: Plan) -> None:
        self.markers: list[Marker] = []
        self.notices: list[Notice] = []
        self.chunk_times: list[np.ndarray] = []
        self.is_wide = False
        for event in self._events(journal, plan):
            if isinstance(event, Tick):
                self.chunk_times.append(event.times)
                self.markers += [Marker(RESET, time) for time in event.resets]
            elif isinstance(event, Marker):
                self.markers.append(harmless(event) if plan.is_live else event)
            elif (
                isinstance(event, WordMarker)
                and math.isfinite(event.time)
                and not is_word(event.text)
            ):
                self.markers.append(harmless(Marker(event.text, event.time)))
            elif isinstance(event, Notice):
                self.notices.append(event)
        times = np.concatenate([[], *self.chunk_times])
        self.times = padded_stamps(times, plan.stream.sfreq)
        """(samples of the record,) NaN in gaps."""
        self.first = float(times[0]) if len(times) else math.nan
        lost = np.diff(np.isnan(self.times), prepend=False, append=False)
        self.gaps = np.flatnonzero(lost).reshape(-1, 2)

    def _events(self, journal: Path, plan: Plan) -> Iterator[Any]:
        clock = SessionClock(plan)
        for arrival in read_topic(journal, "arrivals"):
            self.is_wide |= isinstance(arrival, EegStamps) and arrival.is_wide
            yield from clock.step(arrival)
        yield from clock.finish()


def _padded_eeg(journal: Path, plan: Plan, timing: Timing) -> Iterator[np.ndarray]:
    """(samples, channels) volts, with zeros in the gaps."""
    rows, n_given, n_read = np.flatnonzero(~np.isnan(timing.times)), 0, 0
    for chunk, times in zip_longest(read_topic(journal, "eeg"), timing.chunk_times):
        # After a power cut, the stamps may have outlived their samples.
        volts = (
            plan.in_volts(chunk.data)
            if chunk
            else np.full((len(times), len(plan.stream.ch_names)), np.nan)
        )
        own = rows[n_read : n_read + len(volts)] - n_given
        if own[-1] >= len(volts):
            volts, given = np.zeros((own[-1] + 1, volts.shape[1])), volts
            volts[own] = given
        n_given, n_read = n_given + len(volts), n_read + len(own)
        yield volts


def write_eeg(out: Path, plan: Plan, timing: Timing, session: Session) -> None:
    sfreq, is_kept, journal = plan.stream.sfreq, ~np.isnan(timing.times), out / "journal"
    if not is_kept.any():
        return
    notes = [(start / sfreq, (stop - start) / sfreq, GAP) for start, stop in timing.gaps]
    rising, seconds = np.maximum.accumulate(timing.times[is_kept]), np.flatnonzero(is_kept) / sfreq
    places = np.interp([marker.time for marker in timing.markers], rising, seconds)
    notes += [
        (place, marker.duration, marker.name)
        for place, marker in zip(places, timing.markers, strict=True)
    ]
    # The prefix keeps MNE from acting on words such as "bad" and "edge".
    notes += [
        (sample / sfreq, 0.0, f"word/{word.text}")
        for word, sample in zip(session.words, session.samples, strict=True)
        if sample is not None
    ]
    annotations = mne.Annotations(*(zip(*notes, strict=True) if notes else ([], [], [])))
    info = info_of(plan.stream)
    info["description"] = "Simulated EEG" if plan.simulated else None
    # A file that is cut short must never pass for the whole recording.
    draft = journal / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        chunks, precision = (
            _padded_eeg(journal, plan, timing),
            "double" if timing.is_wide else "single",
        )
        write_raw(draft / "eeg_raw.fif", info, chunks, len(is_kept), annotations, precision)
        for part in sorted(draft.iterdir()):
            part.replace(out / part.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
