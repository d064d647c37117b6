"""Opens a recording: any format that MNE reads, BIDS, FieldTrip, XDF, or muse-lsl's CSV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mne
import numpy as np

from parsewave.eeg.quality import measure_timing
from parsewave.eeg.timeline import Timeline
from parsewave.errors import InputError
from parsewave.io.markers import Marker
from parsewave.io.recording import Recording
from parsewave.io.stamped_recording import StampedRecording, recording_of
from parsewave.io.stream_settings import StreamSettings
from parsewave.io.streams import Stream
from parsewave.io.tables import column_key, read_table
from parsewave.io.xdf import XdfFile

_STAMP_KEYS = ("timestamps", "timestamp")
_HEADER_SUFFIXES = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}


def open_recording(path: Path, streams: StreamSettings | None = None) -> Recording:
    streams = streams or StreamSettings()
    if is_xdf(path := _file_to_open(path)):
        return open_xdf(path, streams)[0]
    with _reading(path):
        if path.suffix.lower() in (".csv", ".tsv"):
            return _read_stamped_table(path, streams)
        return Recording(_read_raw(path), str(path))


def _file_to_open(path: Path) -> Path:
    """People name a session's folder, or the largest of a recording's files."""
    if (path / "eeg_raw.fif").is_file():
        return path / "eeg_raw.fif"
    if path.is_dir() and not path.suffix:  # EGI's .mff is a folder
        raise InputError(f"{path} is a folder. Name a recording in it, or give it to `analyze`.")
    if path.name.lower().endswith(("-ave.fif", "_ave.fif", "-epo.fif", "_epo.fif")):
        raise InputError(
            f"{path} holds averages or epochs, and lacks the continuous EEG. "
            "`parsewave cluster` tests averages."
        )
    header = _HEADER_SUFFIXES.get(path.suffix.lower())
    if header and path.is_file():
        if (found := path.with_suffix(header)).is_file():
            return found
        if not path.with_suffix(".21E").exists():  # Nihon Kohden's signal is an .eeg too
            raise InputError(f"{path} cannot be read without its header, {found.name}.")
    return path


def is_xdf(path: Path) -> bool:
    return path.name.lower().endswith((".xdf", ".xdfz", ".xdf.gz"))


def open_xdf(path: Path, streams: StreamSettings) -> tuple[StampedRecording, XdfFile]:
    with _reading(path):
        file = XdfFile(path, streams)
        recording = recording_of(file.eeg, file.samples, file.times, streams, str(path))
        recording.add_markers(file.markers(), file.timeline.resets)
        return recording, file


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries fail on a damaged file in any number of ways
        reason = " ".join(str(error).split()) or type(error).__name__
        if reason.startswith("Unsupported file type"):
            reason = "it is not BrainVision, EDF, BDF, EEGLAB, FIF, XDF or another format of MNE's."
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


def _read_stamped_table(path: Path, settings: StreamSettings) -> Recording:
    """A row per sample: its timestamp in seconds, the channels, and `Marker…` columns of codes."""
    table = read_table(path, _STAMP_KEYS)
    stamp_name = table.find(_STAMP_KEYS)
    assert stamp_name
    coded = [name for name in table.columns if column_key(name).startswith("marker")]
    labels = [name for name in table.columns if name and name not in (stamp_name, *coded)]
    stamps = np.array(table.numbers(stamp_name))
    if np.isnan(stamps).any():
        raise table.fault(int(np.isnan(stamps).argmax()), "the timestamp is missing.")
    if len(stamps) < 2 or not labels or not (usual := np.median(np.diff(stamps))) > 0:
        raise InputError(f"{path} needs a column per channel, and timestamps that rise.")
    sfreq = settings.sfreq or round(measure_timing(stamps, 1 / usual)[0])
    if sfreq < 2:
        raise InputError(f"{path} has a row each {usual:g} s. Timestamps must be in seconds.")
    timeline, blank = Timeline(sfreq), [""] * len(labels)
    times = np.append(timeline.step(stamps - settings.eeg_delay), timeline.finish())
    stream = Stream(path.name, "EEG", "", "", "", sfreq, "double64", labels, blank, blank)
    samples = np.column_stack([table.numbers(label) for label in labels])
    recording = recording_of(stream, samples, times, settings, str(path))
    markers = [
        Marker(code.removesuffix(".0"), time + settings.eeg_delay)
        for name in coded
        for code, time in zip(table.columns[name], times.tolist(), strict=True)
        if code.strip("0.,")
    ]
    recording.add_markers(markers, timeline.resets)
    return recording
