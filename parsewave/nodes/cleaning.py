"""The batch node that settles a recording's reference, ocular ICA and interpolation."""

from dataclasses import replace
from functools import reduce
from typing import Any

import mne
import numpy as np

from parsewave.eeg.artefacts import find_bad_channels, remove_ocular
from parsewave.eeg.channels import (
    Layout,
    choose_channels,
    find_channels,
    fit_sphere,
    reference_matrix,
    region_weights,
)
from parsewave.eeg.filtering import ZeroPhaseFilter, design_filter
from parsewave.eeg.preparation import Cleaning, LabIca, Preparation
from parsewave.eeg.settings import EegSettings
from parsewave.errors import InputError
from parsewave.io.montage import info_of
from parsewave.io.recording import CLOCK_START, GAP, Recording

_SAMPLE_WINDOWS, _WINDOW_SECONDS, _SAMPLE_SFREQ = 16, 15, 100
_MOST_BAD = 1 / 3


def find_cleaning(
    recording: Recording, layout: Layout, settings: EegSettings, lab_ica: LabIca | None = None
) -> Cleaning:
    n_channels, notes = len(layout.ch_names), dict.fromkeys(layout.bads, "marked")
    fits_ica = settings.ocular == "ica" and lab_ica is None
    sample = _sample(recording, n_channels) if settings.find_bads or fits_ica else np.zeros(0)
    # An ICA that was fitted after referencing needs that reference, bad channels or not.
    keeps_reference = (
        lab_ica is not None and lab_ica.after_reference and settings.reference != ["average"]
    )
    every, reference = choose_channels(replace(layout, bads=[]), settings)
    if settings.find_bads:
        named = set() if settings.reference == ["average"] else set(reference)
        tested = [
            index
            for index in every
            if index < len(recording.raw.ch_names)
            and index not in named
            and layout.ch_names[index] not in notes
        ]
        found = find_bad_channels(sample[tested]) if len(tested) > 3 else {}
        notes |= {layout.ch_names[tested[row]]: reason for row, reason in found.items()}
        if len(found) > _MOST_BAD * len(every):
            raise InputError(
                f"{len(found)} of the {len(every)} channels of {recording.source} are bad."
            )
    layout = replace(layout, bads=list(notes))
    if keeps_reference:
        good = [index for index in every if layout.ch_names[index] not in notes]
    else:
        good, reference = choose_channels(layout, settings)

    matrices = {"reference": reference_matrix(n_channels, reference), "ica": np.eye(n_channels)}
    n_removed = 0
    if fits_ica:
        sample = np.nan_to_num(sample)
        eog = sample[[kind == "eog" for kind in layout.ch_types]]
        cleaner, n_removed = remove_ocular(
            matrices["reference"][good] @ sample, eog, layout.directions()[good]
        )
        matrices["ica"][np.ix_(good, good)] = cleaner
    elif lab_ica and settings.ocular == "ica":
        rows = find_channels(lab_ica.ch_names, layout.ch_names, "The ICA")
        matrices["ica"][np.ix_(rows, rows)], n_removed = lab_ica.matrix, lab_ica.n_removed
        if not lab_ica.after_reference:
            matrices = dict(reversed(matrices.items()))
    placed = np.isfinite(layout.positions[:, 0])
    sources = [index for index in good if placed[index]]
    can_repair = settings.interpolate and len(sources) >= 4
    repaired = [index for index in every if can_repair and index not in good and placed[index]]
    matrices["interpolation"] = _interpolation(layout, sources, repaired)
    return Cleaning(
        layout.ch_names, matrices, sorted(good + repaired, key=every.index), notes, n_removed
    )


def prepare(recording: Recording, cleaning: Cleaning, settings: EegSettings) -> Preparation:
    whole = reduce(lambda before, matrix: matrix @ before, cleaning.matrices.values())
    # An implicit reference is all zeros, so its column is left out.
    spatial = whole[cleaning.fitted, : len(recording.raw.ch_names)]
    inputs = np.flatnonzero(spatial.any(axis=0))
    if not len(inputs):
        raise InputError("The fitted channels are all zero against this reference.")
    taps = design_filter(recording.sfreq, settings.l_freq, settings.h_freq)
    return Preparation(
        recording.sfreq, inputs, spatial[:, inputs], taps, recording.bad_spans(), recording.edges()
    )


def planned_cleaning(
    recording: Recording,
    layout: Layout,
    cleaning: Cleaning,
    settings: EegSettings,
    regions: dict[str, list[str]],
) -> dict[str, Any]:
    """The fields of a session's plan that follow from its cleaning."""
    fitted = replace(layout.subset(cleaning.fitted), bads=[])
    return {
        "cleaning": cleaning,
        "fitted": fitted,
        "preparation": prepare(recording, cleaning, settings),
        "regions": region_weights(fitted, regions),
    }


def _sample(recording: Recording, n_channels: int) -> np.ndarray:
    """(channels, samples) from windows all over the recording, at 1-30 Hz and about 100 Hz.

    Samples near BAD annotations or NaNs are left out; a channel that is mostly NaN stays NaN.
    """
    sfreq, n_times = recording.sfreq, recording.raw.n_times
    band = ZeroPhaseFilter(design_filter(sfreq, 1.0, min(30.0, sfreq / 3)))
    size = min(round(_WINDOW_SECONDS * sfreq), n_times)
    starts = np.linspace(0, n_times - size, min(_SAMPLE_WINDOWS, n_times // size)).astype(int)
    skipped = [(m.time, m.time + m.duration) for m in recording.annotations if m.name == GAP]
    spans = np.array([*recording.bad_spans(), *skipped]).reshape(-1, 2)
    parts, step = [], max(int(sfreq // _SAMPLE_SFREQ), 1)
    for start in starts:
        first = max(start - band.delay, 0)
        stretch = recording.raw.get_data(
            start=first, stop=start + size + band.delay, verbose="error"
        )
        times = CLOCK_START + np.arange(start, start + size, step)[:, np.newaxis] / sfreq
        clear = ~((times > spans[:, 0] - 0.5) & (times < spans[:, 1] + 0.5)).any(axis=1)
        parts.append(band.apply(stretch, start - first, start - first + size)[:, ::step][:, clear])
    sample = np.hstack(parts)
    if sample.size:
        finite = np.isfinite(sample)
        sample = sample[:, finite[finite.mean(axis=1) > 0.5].all(axis=0)]
    if sample.shape[1] < 5 * _SAMPLE_SFREQ:
        raise InputError(f"{recording.source} has under 5 s of good EEG to find artefacts in.")
    return np.pad(sample, ((0, n_channels - len(sample)), (0, 0)))


def _interpolation(layout: Layout, sources: list[int], repaired: list[int]) -> np.ndarray:
    """MNE's spherical splines, as a (channels, channels) matrix."""
    matrix = np.eye(len(layout.ch_names))
    if repaired:
        both = sources + repaired
        part = replace(layout.subset(both), ch_types=["eeg"] * len(both))
        identity = mne.io.RawArray(np.eye(len(both)), info_of(part), verbose="error")
        identity.interpolate_bads(origin=fit_sphere(part.positions), verbose="error")
        matrix[np.ix_(both, both)] = identity.get_data()
    return matrix
