"""When each moment of streamed audio happened, from timestamps that jitter and may have gaps."""

from array import array
from bisect import bisect_left
from statistics import median

import numpy as np

_MARK_SECONDS, _AROUND_SECONDS = 0.02, 0.4


def marked_samples(n_samples: int, sfreq: float) -> np.ndarray:
    """The samples of a chunk whose stamps are worth keeping."""
    return np.arange(0, n_samples, max(round(_MARK_SECONDS * sfreq), 1))


class StreamTimes:
    def __init__(self, sfreq: float) -> None:
        self._sfreq, self._n_samples = sfreq, 0
        self._positions, self._starts = array("d"), array("d")

    def step(self, n_samples: int, marked: np.ndarray, times: np.ndarray) -> None:
        """A chunk's length, some of its samples, and their times."""
        positions = (self._n_samples + marked) / self._sfreq
        self._positions.extend(positions.tolist())
        self._starts.extend((times - positions).tolist())
        self._n_samples += n_samples

    def time_at(self, position: float) -> float:
        """`position` is seconds of audio. Beside a gap, most of the marks are on its own side."""
        if np.isnan(position):
            return position
        first, end = (bisect_left(self._positions, position + s * _AROUND_SECONDS) for s in (-1, 1))
        first = min(first, len(self._positions) - 1)
        return position + median(self._starts[first : max(end, first + 1)])
