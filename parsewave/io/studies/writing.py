"""Writes a simulated study's files, as BIDS or as the Alice release lays them out."""

import json
from pathlib import Path

import numpy as np
import pybv

from parsewave.io.studies import alice
from parsewave.io.tables import write_table
from parsewave.io.word_table import word_columns
from parsewave.speech.words import Word

_TASK, _EOG = "listening", "VEOG"


def write_bids_root(out: Path, participants: list[str]) -> None:
    description = {"Name": "Simulated listening study", "BIDSVersion": "1.9.0"}
    (out / "dataset_description.json").write_text(json.dumps(description), "utf-8")
    write_table(out / "participants.tsv", {"participant_id": participants}, "\t")


def write_bids_listener(
    out: Path, name: str, data: np.ndarray, ch_names: list[str], sfreq: float, words: list[Word]
) -> None:
    """`data` is (channels + the EOG, samples) volts, and onsets count from its first sample."""
    folder, stem, count = out / name / "eeg", f"{name}_task-{_TASK}", len(ch_names)
    _write_signal(folder, f"{stem}_eeg", data, ch_names, sfreq, None)
    sidecar = {"TaskName": _TASK, "SamplingFrequency": sfreq, "PowerLineFrequency": 60}
    sidecar |= {"EEGReference": "n/a", "SoftwareFilters": "n/a"}
    (folder / f"{stem}_eeg.json").write_text(json.dumps(sidecar), "utf-8")
    channels = {"name": [*ch_names, _EOG], "type": [*["EEG"] * count, _EOG]}
    write_table(folder / f"{stem}_channels.tsv", channels | {"units": ["µV"] * (count + 1)}, "\t")
    columns = word_columns(words)
    events = {"onset": columns.pop("onset"), "duration": [0] * len(words)}
    events["trial_type"] = ["word"] * len(words)
    write_table(folder / f"{stem}_events.tsv", events | columns, "\t")


def write_alice_listener(
    out: Path, name: str, data: np.ndarray, ch_names: list[str], starts: dict[str, float]
) -> None:
    """It was recorded against channel 29, which is not stored. `starts` are the segments'."""
    reference = ch_names.index("29")
    data = np.delete(data - data[reference], reference, axis=0)
    markers = [
        (round((start - alice.DELAYS[int(segment) - 1]) * alice.SFREQ), int(segment))
        for segment, start in starts.items()
    ]
    stored = [name for name in ch_names if name != "29"]
    _write_signal(out, name, data, stored, float(alice.SFREQ), np.array(markers))


def _write_signal(
    folder: Path,
    stem: str,
    data: np.ndarray,
    ch_names: list[str],
    sfreq: float,
    events: np.ndarray | None,
) -> None:
    pybv.write_brainvision(
        data=data,
        sfreq=sfreq,
        ch_names=[*ch_names, _EOG],
        fname_base=stem,
        folder_out=folder,
        events=events,
        unit="µV",
    )
