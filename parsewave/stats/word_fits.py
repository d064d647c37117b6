"""The regressions of one listener: content words and function words, fitted apart."""

import math
from typing import Any

import numpy as np

from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.speech.words import Word
from parsewave.stats.regression import Regression
from parsewave.stats.terms import Fit, Term

_SKETCH_TERMS, _SKETCH_TIMES, _SKETCH_MAPS = 12, 70, 5


class WordFits:
    """Outputs are (channels, times), followed by the regions' means as further channels."""

    def __init__(self, terms: list[Term], regions: np.ndarray, n_times: int) -> None:
        self.terms = terms
        self._regions = regions  # (regions, channels)
        n_outputs = sum(regions.shape) * n_times
        self._by_class = {name: Regression(terms, n_outputs) for name in (CONTENT, FUNCTION)}

    def can_use(self, word: Word) -> bool:
        return bool(self._by_class[word.word_class].usable(self._predictors([word])).any())

    def step(self, words: list[Word], epochs: np.ndarray) -> None:
        """Add words with their (words, channels, times) epochs."""
        for name, regression in self._by_class.items():
            if rows := [row for row, word in enumerate(words) if word.word_class == name]:
                chosen = epochs if len(rows) == len(words) else epochs[rows]
                outputs = np.concatenate([chosen, self._regions @ chosen], axis=1)
                predictors = self._predictors([words[row] for row in rows])
                regression.step(predictors, outputs.reshape(len(rows), -1))

    def fits(self, word_class: str) -> dict[str, Fit]:
        return self._by_class[word_class].fits()

    def sketches(self, word_class: str, times: np.ndarray) -> dict[str, dict[str, Any]]:
        """The first targets' fits, coarse enough to be made after every word.

        Each has `n_words`, `times`, the regions' `waves` and `stderr` as (regions, times), and
        `maps` as (windows, channels) between `edges`, in seconds and volts per unit.
        """
        (n_regions, n_channels), step = self._regions.shape, -(-len(times) // _SKETCH_TIMES)
        outputs = np.arange((n_channels + n_regions) * len(times)).reshape(-1, len(times))[
            :, ::step
        ]
        edges, times = np.linspace(0, times[-1], _SKETCH_MAPS + 1), times[::step]
        inside = (times >= edges[:-1, np.newaxis]) & (times <= edges[1:, np.newaxis])
        means = inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)
        fits = self._by_class[word_class].fits(outputs.ravel(), _SKETCH_TERMS)
        return {
            name: {
                "n_words": fit.n_words,
                "times": times,
                "waves": fit.beta.reshape(outputs.shape)[n_channels:],
                "stderr": fit.stderr.reshape(outputs.shape)[n_channels:],
                "edges": edges,
                "maps": means @ fit.beta.reshape(outputs.shape)[:n_channels].T,
            }
            for name, fit in fits.items()
            if fit.beta is not None and fit.stderr is not None
        }

    def _predictors(self, words: list[Word]) -> np.ndarray:
        names = self._by_class[CONTENT].names
        return np.array([[word.values.get(name, math.nan) for name in names] for word in words])
