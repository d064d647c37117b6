"""Hands each word the pitch that has been heard since the word before it."""

import math

import numpy as np

from parsewave.speech.words import Word

_AFTER_WORD_SECONDS = 0.2
_TYPICAL_WORD_SECONDS = 0.4


class WordPitch:
    def __init__(self, sfreq: float) -> None:
        from parsewave.speech.pitch import FRAME_SECONDS, PitchTracker

        self._tracker, self._frame_seconds = PitchTracker(sfreq), FRAME_SECONDS
        self._frames, self._n_given = [np.zeros((0, 2))], 0
        self._n_tracked = 0

    def step(self, samples: np.ndarray) -> None:
        self._frames.append(self._tracker.step(samples))
        self._n_tracked += len(self._frames[-1])

    def reaches(self, word: Word) -> bool:
        return self._n_tracked >= self._end_of(word)

    def take(self, word: Word) -> np.ndarray:
        """(frames, 2), as `PitchTracker` gives them."""
        count = max(self._end_of(word) - self._n_given, 0)
        own, rest = np.split(np.concatenate(self._frames), [count])
        self._frames, self._n_given = [rest], self._n_given + len(own)
        return own

    def _end_of(self, word: Word) -> int:
        end = word.onset + _TYPICAL_WORD_SECONDS if math.isnan(word.offset) else word.offset
        return 0 if math.isnan(end) else round((end + _AFTER_WORD_SECONDS) / self._frame_seconds)
