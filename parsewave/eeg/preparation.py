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
    """(spans, 2) start and end on the EEG clock; an epoch that touches one is rejected."""
    edges: np.ndarray
    """(edges,) sorted times on the EEG clock across which nothing is filtered."""
