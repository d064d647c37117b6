"""A recording's channels: which are fitted, against what reference, and in which regions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from parsewave.eeg.settings import EegSettings
from parsewave.errors import InputError, spelling_hint

# A direction from the head's centre, and seconds.
_PAPER_REGIONS = {
    "N400": ((0, -0.39, 0.92), 0.3, 0.5),
    "P600": ((0, -0.71, 0.71), 0.6, 0.7),
    "ANT": ((0, 0.64, 0.77), 0.2, 0.4),
}
_REGION_RADIUS = 0.65  # radians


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

    def placed(self) -> list[int]:
        """The channels that have a position of their own."""
        known = np.flatnonzero(np.isfinite(self.positions[:, 0]))
        return sorted(
            known[np.unique(self.positions[known], axis=0, return_index=True)[1]].tolist()
        )

    def directions(self) -> np.ndarray:
        return directions_of(self.positions)

    def from_above(self) -> np.ndarray:
        """(channels, 2) right and front, with the level of the ears at radius 1."""
        right, front, up = self.directions().T
        reach = np.arccos(np.clip(up, -1, 1)) / (np.pi / 2)
        return np.asarray(
            (np.array([right, front]) * reach / np.maximum(np.hypot(right, front), 1e-9)).T
        )


def fit_sphere(positions: np.ndarray) -> np.ndarray:
    """(3,) centre of the sphere through the known positions; the origin if they lie in a plane."""
    known = positions[np.isfinite(positions[:, 0])]
    design = np.column_stack([2 * known, np.full(len(known), 0.1)])
    if len(known) < 4:
        return np.zeros(3)
    solution, _, rank, _ = np.linalg.lstsq(design, np.square(known).sum(axis=1), rcond=1e-2)
    return solution[:3] if rank == 4 else np.zeros(3)


def directions_of(positions: np.ndarray) -> np.ndarray:
    """(channels, 3) unit vectors from the head's centre: right, front, up. NaN where unknown."""
    outward = positions - fit_sphere(positions)
    return np.asarray(outward / np.linalg.norm(outward, axis=1, keepdims=True))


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


def window_regions(
    layout: Layout, times: np.ndarray, given: Mapping[str, tuple[list[str], float, float]]
) -> dict[str, tuple[np.ndarray, slice]]:
    """Each region's (channels,) weights and its times, from its channels, start and end.

    By default they are the paper's three, found by position, where the cap and epoch reach them.
    """
    regions = dict(given)
    for name, (direction, start, end) in _PAPER_REGIONS.items() if not given else ():
        is_near = layout.directions() @ direction > np.cos(_REGION_RADIUS)
        if is_near.any() and end <= times[-1]:
            regions[name] = np.array(layout.ch_names)[is_near].tolist(), start, end
    weights = region_weights(layout, {name: channels for name, (channels, _, _) in regions.items()})
    windows = {}
    for name, (_, start, end) in regions.items():
        first, last = np.searchsorted(times, [start - 1e-9, end + 1e-9]).tolist()
        if (
            first == last
            or start < times[0] - 1 / layout.sfreq
            or end > times[-1] + 1 / layout.sfreq
        ):
            raise InputError(f"The region {name}, {start:g} to {end:g} s, is not inside the epoch.")
        windows[name] = weights[name], slice(first, last)
    return windows
