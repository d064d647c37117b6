"""Sound power at word onsets."""

import math
from array import array
from dataclasses import replace

import numpy as np

from parsewave.speech.words import Word

_WINDOW_MS = 50


class SoundPower:
    """Keeps the energy of each millisecond, from chunks of any size."""

    def __init__(self, sfreq: float) -> None:
        self._per_ms = sfreq / 1000
        self._n_samples = 0
        self._energy = array("d", [0.0])

    def step(self, samples: np.ndarray) -> None:
        millisecond = ((self._n_samples + np.arange(len(samples))) / self._per_ms).astype(int)
        weights = np.square(samples, dtype=float)
        energy = np.bincount(millisecond - (len(self._energy) - 1), weights, minlength=1)
        self._energy[-1] += energy[0]
        self._energy.extend(energy[1:].tolist())
        self._n_samples += len(samples)

    def envelope(self, edges: np.ndarray) -> np.ndarray:
        """The root mean square between each pair of these times; silence outside the audio."""
        so_far = np.interp(
            1000 * edges, np.arange(len(self._energy) + 1), np.cumsum([0, *self._energy])
        )
        return np.asarray(
            np.sqrt(np.maximum(np.diff(so_far), 0) / (1000 * np.diff(edges) * self._per_ms))
        )

    def added_to(self, word: Word) -> Word:
        """The word with the mean square of the 50 ms after its onset; full scale is 1."""
        power = math.nan
        if 0 <= word.onset * 1000 < len(self._energy):
            first = round(word.onset * 1000)
            power = sum(self._energy[first : first + _WINDOW_MS]) / (_WINDOW_MS * self._per_ms)
        return replace(word, values={"sound_power": power} | word.values)
