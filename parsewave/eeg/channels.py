"""A recording's channels: which are fitted, against what reference, and in which regions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from parsewave.eeg.settings import EegSettings
from parsewave.errors import InputError, spelling_hint


@dataclass(frozen=True)
class Layout:
    sfreq: float
    ch_names: list[str]
    ch_types: list[str]
    positions: np.ndarray
    """(channels, 3) metres in MNE's head frame; NaN where unknown."""
    bads: list[str]

    def subset(self, indices: Sequence[int]) -> "Layout":
        names = [self.ch_names[index] for index in indices]
        types = [self.ch_types[index] for index in indices]
        bads = [name for name in self.bads if name in names]
        return Layout(self.sfreq, names, types, self.positions[list(indices)], bads)


def channel_key(name: str) -> str:
    """ "Fc5.", "FC5" and "EEG FC5-REF" are one electrode."""
    return re.sub(r"^eeg[ _]+(?=[a-z])|-(ref|le)$", "", name.lower().strip(". _"))


def find_channels(wanted: Iterable[str], ch_names: list[str], setting: str) -> list[int]:
    places = {channel_key(name): index for index, name in enumerate(ch_names)}
    found = []
    for name in wanted:
        if name not in ch_names and channel_key(name) not in places:
            raise InputError(
                f"{setting} names the channel '{name}', which is not among "
                f"{', '.join(ch_names)}.{spelling_hint(name, ch_names)}"
            )
        found.append(ch_names.index(name) if name in ch_names else places[channel_key(name)])
    return list(dict.fromkeys(found))


def choose_channels(layout: Layout, settings: EegSettings) -> tuple[list[int], list[int]]:
    """The channels to fit and the reference channels. Bad channels are in neither."""
    good_eeg = [
        index
        for index, (name, kind) in enumerate(zip(layout.ch_names, layout.ch_types, strict=True))
        if kind == "eeg" and name not in layout.bads
    ]
    picks = find_channels(settings.picks, layout.ch_names, "eeg.picks") or good_eeg
    picks = [index for index in picks if layout.ch_names[index] not in layout.bads]
    if not picks:
        raise InputError("There is no good EEG channel. Name the channels to fit in eeg.picks.")
    if settings.reference == ["average"]:
        return picks, good_eeg or picks
    reference = find_channels(settings.reference, layout.ch_names, "eeg.reference")
    if bad := [
        layout.ch_names[index] for index in reference if layout.ch_names[index] in layout.bads
    ]:
        raise InputError(f"The reference channel {bad[0]} is marked bad.")
    return picks, reference


def reference_matrix(n_channels: int, reference: list[int]) -> np.ndarray:
    """(channels, channels): subtracts the mean of the reference channels from every channel."""
    matrix = np.eye(n_channels)
    matrix[:, reference] -= 1 / max(len(reference), 1)
    return matrix


def region_weights(layout: Layout, regions: Mapping[str, list[str]]) -> dict[str, np.ndarray]:
    """(channels,) weights that average each region. By default, thirds from front to back."""
    members = {
        name: find_channels(channels, layout.ch_names, f"The region {name}")
        for name, channels in regions.items()
    }
    forward = layout.positions[:, 1]
    if not members and np.isfinite(forward).sum() >= 6:
        back, front = np.nanmin(forward), np.nanmax(forward)
        third = np.digitize(forward, np.linspace(back, front, 4)[1:3])
        for name, number in (("frontal", 2), ("central", 1), ("posterior", 0)):
            members[name] = np.flatnonzero((third == number) & np.isfinite(forward)).tolist()
    members = members or {"all channels": list(range(len(forward)))}
    return {
        name: np.isin(np.arange(len(forward)), indices) / len(indices)
        for name, indices in members.items()
        if indices
    }
