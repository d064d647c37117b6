"""A recording with its markers and its own timestamps."""

from collections.abc import Iterator

import mne
import numpy as np

from parsewave.eeg.settings import check_size
from parsewave.io.markers import JOINS, Marker

CLOCK_START = 1000.0
"""The time of a recording's first sample. LSL takes a stamp of 0 to mean "now"."""
GAP = "BAD_ACQ_SKIP"
RESET = "EDGE clock reset"


class Recording:
    """Evenly spaced samples. Times are on the session clock, which starts at CLOCK_START."""

    def __init__(self, raw: mne.io.BaseRaw, source: str) -> None:
        self.raw, self.source = raw, source
        self.sfreq, self.duration = float(raw.info["sfreq"]), raw.n_times / raw.info["sfreq"]
        check_size(source, len(raw.ch_names), self.sfreq)
        raw.get_data(start=raw.n_times - 1, verbose="error")  # a cut-off file fails here
        notes = raw.annotations
        samples = (notes.onset - raw.first_time) * self.sfreq
        # Files round their marker times, so one that is nearly on a sample is on it.
        samples = np.where(np.abs(samples - samples.round()) < 0.1, samples.round(), samples)
        self.annotations = [
            Marker(str(name), CLOCK_START + float(sample) / self.sfreq, float(duration))
            for name, sample, duration in zip(
                notes.description, samples, notes.duration, strict=True
            )
        ]

    def times(self, start: int, stop: int) -> np.ndarray:
        return CLOCK_START + np.arange(start, stop) / self.sfreq

    def markers(self) -> list[Marker]:
        """Annotations and the pulses of the trigger channel, in time order."""
        markers = [marker for marker in self.annotations if marker.name != GAP]
        if "stim" in self.raw.get_channel_types():
            # BioSemi keeps its own status in the bits above the lowest 16.
            events = mne.find_events(
                self.raw, shortest_event=1, initial_event=True, mask=2**16 - 1, verbose="error"
            )
            markers += [
                Marker(str(code), float(self.times(sample, sample + 1)[0]))
                for sample, _, code in (events - [self.raw.first_samp, 0, 0]).tolist()
            ]
        return sorted(markers, key=lambda marker: marker.time)

    def bad_spans(self) -> np.ndarray:
        """(spans, 2) start and end of the annotations by which MNE would reject an epoch."""
        bad = [m for m in self.annotations if m.name.lower().startswith("bad") and m.name != GAP]
        return np.array([(m.time, m.time + m.duration) for m in bad]).reshape(-1, 2)

    def edges(self) -> np.ndarray:
        """Where recordings were joined, paused or cut."""
        return np.sort([m.time for m in self.annotations if m.name.lower().startswith(JOINS)])

    def blocks(self, seconds: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """(samples, channels) volts and their (samples,) times. Skipped stretches are left out."""
        gaps = [marker for marker in self.annotations if marker.name == GAP]
        size = max(round(seconds * self.sfreq), 1)
        for start in range(0, self.raw.n_times, size):
            data = self.raw.get_data(start=start, stop=start + size, verbose="error").T
            stamps = self.times(start, start + len(data))
            middles, kept = stamps + 0.5 / self.sfreq, np.ones(len(data), bool)
            for gap in gaps:
                kept &= (middles < gap.time) | (middles >= gap.time + gap.duration)
            yield (data, stamps) if kept.all() else (data[kept], stamps[kept])
