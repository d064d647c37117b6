"""A recording in any format that MNE reads, with its markers and its own timestamps."""

from collections.abc import Iterator
from pathlib import Path

import mne
import numpy as np

from parsewave.eeg.settings import MAX_CHANNELS, MAX_SFREQ
from parsewave.errors import InputError
from parsewave.io.markers import Marker

CLOCK_START = 1000.0
"""The timestamp of a recording's first sample. LSL takes a stamp of 0 to mean "now"."""
GAP = "BAD_ACQ_SKIP"


def open_recording(path: Path) -> "Recording":
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        return Recording(_read_raw(path), str(path))
    except InputError:
        raise
    except Exception as error:  # MNE's readers fail on a damaged file in any number of ways
        reason = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{path} cannot be read as a continuous recording: {reason}") from None


def _read_raw(path: Path) -> mne.io.BaseRaw:
    if path.suffix.lower() == ".mat":
        return _read_fieldtrip(path)
    in_bids = any((up / "dataset_description.json").is_file() for up in path.parents[2:4])
    if in_bids and path.name.startswith("sub-") and path.stem.endswith("_eeg"):
        import mne_bids

        located = mne_bids.get_bids_path_from_fname(path, check=False)
        return mne_bids.read_raw_bids(located, verbose="error")
    return mne.io.read_raw(path, verbose="error")


def _read_fieldtrip(path: Path) -> mne.io.BaseRaw:
    """A FieldTrip structure named `raw`, with one trial in microvolts."""
    from scipy.io import loadmat

    struct = loadmat(path, simplify_cells=True, variable_names=["raw"])["raw"]
    names = [str(name) for name in struct.get("label", struct.get("hdr", {}).get("label"))]
    info = mne.create_info(names, float(struct["fsample"]), "eeg")
    return mne.io.RawArray(1e-6 * np.asarray(struct["trial"], float), info, verbose="error")


class Recording:
    """Times are on the EEG clock, which starts at CLOCK_START."""

    def __init__(self, raw: mne.io.BaseRaw, source: str) -> None:
        self.raw, self.source = raw, source
        self.sfreq, self.duration = float(raw.info["sfreq"]), raw.n_times / raw.info["sfreq"]
        if len(raw.ch_names) > MAX_CHANNELS or self.sfreq > MAX_SFREQ:
            raise InputError(
                f"{source} has {len(raw.ch_names)} channels at {self.sfreq:g} Hz. "
                f"The limits are {MAX_CHANNELS} channels and {MAX_SFREQ} Hz."
            )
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

    def markers(self) -> list[Marker]:
        """Annotations and the pulses of the trigger channel, in time order."""
        markers = [marker for marker in self.annotations if marker.name != GAP]
        if "stim" in self.raw.get_channel_types():
            # BioSemi keeps its own status in the bits above the lowest 16.
            events = mne.find_events(
                self.raw, shortest_event=1, initial_event=True, mask=2**16 - 1, verbose="error"
            )
            markers += [
                Marker(str(code), CLOCK_START + int(sample - self.raw.first_samp) / self.sfreq)
                for sample, _, code in events
            ]
        return sorted(markers, key=lambda marker: marker.time)

    def bad_spans(self) -> np.ndarray:
        """(spans, 2) start and end of the annotations by which MNE would reject an epoch."""
        bad = [m for m in self.annotations if m.name.lower().startswith("bad") and m.name != GAP]
        return np.array([(m.time, m.time + m.duration) for m in bad]).reshape(-1, 2)

    def edges(self) -> np.ndarray:
        """Where recordings were joined, paused or cut."""
        joins = ("edge", "boundary", "new segment")
        return np.sort([m.time for m in self.annotations if m.name.lower().startswith(joins)])

    def blocks(self, seconds: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """(samples, channels) volts and their (samples,) times. Skipped stretches are left out."""
        gaps = [marker for marker in self.annotations if marker.name == GAP]
        size = max(round(seconds * self.sfreq), 1)
        for start in range(0, self.raw.n_times, size):
            data = self.raw.get_data(start=start, stop=start + size, verbose="error").T
            stamps = CLOCK_START + (start + np.arange(len(data))) / self.sfreq
            middles, kept = stamps + 0.5 / self.sfreq, np.ones(len(data), bool)
            for gap in gaps:
                kept &= (middles < gap.time) | (middles >= gap.time + gap.duration)
            yield (data, stamps) if kept.all() else (data[kept], stamps[kept])
