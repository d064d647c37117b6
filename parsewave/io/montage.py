"""Between MNE's `Info` and our channel layout, with electrode positions found by name."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import mne
import numpy as np
from scipy.spatial import QhullError

from parsewave.eeg.channels import Layout, channel_key, find_channels
from parsewave.eeg.settings import EegSettings
from parsewave.errors import InputError, spelling_hint

STANDARD_MONTAGE = "spherical_1005"
ALICE_MONTAGE = "easycap-M10-acti61"
# That cap has the M10 sites, numbered otherwise: these are its channels 1, 2, … in M10's numbers.
_ALICE_SITES = [*range(2, 8), *range(20, 35), *range(51, 62), 1, *range(8, 20), *range(35, 51)]
_OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
# Many formats call every channel EEG.
_TYPE_BY_NAME = {
    "eog": r".*eog.*|[lr]oc",
    "ecg": r".*e[ck]g.*",
    "emg": r".*emg.*",
    "misc": r"((left|right) )?(aud|aux|trig|status|marker|photo|gsr|resp|temp|acc|gyro|erg|exg).*",
}


def layout_of(info: mne.Info, settings: EegSettings) -> Layout:
    """The recorded channels, then the implicit reference if the settings name one."""
    names, types = list(info.ch_names), list(info.get_channel_types())
    for index, name in enumerate(names):
        guesses = (k for k, pattern in _TYPE_BY_NAME.items() if re.fullmatch(pattern, name.lower()))
        if types[index] == "eeg":
            types[index] = next(guesses, "eeg")
    positions = np.array([channel["loc"][:3] for channel in info["chs"]])
    positions[~positions.any(axis=1) | (np.array(types) != "eeg")] = np.nan
    if settings.implicit_reference and settings.implicit_reference not in names:
        names.append(settings.implicit_reference)
        types.append("eeg")
        positions = np.vstack([positions, np.full(3, np.nan)])
    if settings.montage or np.isnan(positions).all():
        positions = montage_positions(settings.montage or STANDARD_MONTAGE, names)
        # A cap labelled A1, B1, C1 shares a few names with the 10-20 system, by chance.
        if 2 * np.isfinite(positions[:, 0]).sum() < types.count("eeg"):
            if settings.montage:
                raise InputError(f"The montage {settings.montage} lacks most of the EEG channels.")
            positions[:] = np.nan
    bads = [names[index] for index in find_channels(settings.bads, names, "eeg.bads")]
    return Layout(info["sfreq"], names, types, positions, list(dict.fromkeys(info["bads"] + bads)))


def montage_positions(name: str, ch_names: list[str]) -> np.ndarray:
    """(channels, 3) from one of MNE's montages or from a file; NaN for a name that it lacks."""
    built_in = mne.channels.get_builtin_montages()
    with mne.use_log_level("error"):
        if name == ALICE_MONTAGE:
            montage = mne.channels.make_standard_montage("easycap-M10")
            montage.rename_channels({str(site): str(n) for n, site in enumerate(_ALICE_SITES, 1)})
        elif name in built_in:
            montage = mne.channels.make_standard_montage(name)
        elif Path(name).is_file():
            try:
                montage = mne.channels.read_custom_montage(name)
            except (ValueError, RuntimeError, IndexError) as error:
                raise InputError(f"{name} is not a montage that can be read: {error}") from None
        else:
            raise InputError(
                f"eeg.montage '{name}' is neither a file nor one of MNE's montages."
                + spelling_hint(name, built_in)
            )
        info = mne.create_info(montage.ch_names, 1.0, "eeg").set_montage(montage)
    known = {channel_key(channel["ch_name"]): channel["loc"][:3] for channel in info["chs"]}
    keys = [key if key in known else _OLD_NAMES.get(key, key) for key in map(channel_key, ch_names)]
    return np.array([known.get(key, np.full(3, np.nan)) for key in keys])


def info_of(layout: Layout) -> mne.Info:
    info = mne.create_info(layout.ch_names, layout.sfreq, layout.ch_types, verbose="error")
    placed = {
        name: position
        for name, kind, position in zip(
            layout.ch_names, layout.ch_types, layout.positions, strict=True
        )
        if kind == "eeg" and np.isfinite(position).all()
    }
    if placed:
        montage = mne.channels.make_dig_montage(placed, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="error")
    info["bads"] = layout.bads
    return info


def adjacency_of(layout: Layout) -> np.ndarray:
    """(channels, channels) neighbours by MNE's triangulation. An unplaced channel has none."""
    adjacency, placed = np.eye(len(layout.ch_names), dtype=bool), layout.placed()
    if len(placed) >= 4:
        part = replace(layout.subset(placed), ch_types=["eeg"] * len(placed), bads=[])
        with mne.use_log_level("error"), suppress(QhullError):  # channels in a line
            found, _ = mne.channels.find_ch_adjacency(info_of(part), "eeg")
            adjacency[np.ix_(placed, placed)] = found.toarray()
    return adjacency
