"""The fixed part of one recording's processing."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Preparation:
    """What is settled before the first sample."""

    sfreq: float
    picks: np.ndarray
    """(inputs,) the stream's channels that are read."""
    spatial: np.ndarray
    """(channels, inputs) reference and other cleaning."""
    taps: np.ndarray
    bad_spans: np.ndarray
    """(spans, 2) start and end on the session clock; an epoch that touches one is rejected."""
    edges: np.ndarray
    """(edges,) sorted times on the session clock across which nothing is filtered."""


@dataclass(frozen=True)
class Cleaning:
    ch_names: list[str]
    """The recorded channels, then any implicit reference."""
    matrices: dict[str, np.ndarray]
    """`reference`, `ica` and `interpolation`, each (channels, channels), in the order applied."""
    fitted: list[int]
    """The channels that go on to the regression."""
    bads: dict[str, str]
    """Channel to the reason why it is bad."""
    n_components: int
    """How many the ICA removes."""


@dataclass(frozen=True)
class LabIca:
    """An ICA that came with the study."""

    ch_names: list[str]
    matrix: np.ndarray
    n_removed: int
    after_reference: bool
