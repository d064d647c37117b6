"""The regressions of one listener: content words and function words, fitted apart."""

import math

import numpy as np

from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.speech.words import Word
from parsewave.stats.regression import Regression
from parsewave.stats.terms import Fit, Term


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

    def fits(self, word_class: str, with_stderr: bool = True) -> dict[str, Fit]:
        return self._by_class[word_class].fits(with_stderr)

    def _predictors(self, words: list[Word]) -> np.ndarray:
        names = self._by_class[CONTENT].names
        return np.array([[word.values.get(name, math.nan) for name in names] for word in words])
