"""Evidence for an effect that stays valid however often it is looked at: an e-value.

Each word's target and EEG are cleared of what the words before it predict from the controls and
from the EEG of the last few words, since epochs overlap. With no effect, the product of the two
remainders is as likely to be negative as positive, and a bet on its sum cannot be expected to
win. By Ville's inequality, the stake then ever reaches 1 / alpha with a chance of at most alpha.
"""

import math
from dataclasses import dataclass

import numpy as np

from parsewave.speech.words import Word
from parsewave.stats.terms import Term

_N_LAGS = 3
_BEST_AT_WORDS = np.array([[20.0], [200.0]])  # a bet on large effects, and one on small ones
_LARGEST_LOG = 700.0


class Evidence:
    """Many series side by side, each a target's effect on one number per word."""

    def __init__(self, n_series: int, n_controls: int) -> None:
        self.n_words = np.zeros(n_series, int)
        self.highest = np.ones(n_series)
        self._n_left, n_known = np.zeros(n_series), 1 + n_controls + _N_LAGS
        self._triangle = np.zeros((n_known, n_known + 2, n_series))
        self._lags = np.zeros((_N_LAGS, n_series))
        self._xx, self._yy, self._xy, self._sum, self._squares = np.zeros((5, n_series))

    def step(self, controls: np.ndarray, target: np.ndarray, eeg: np.ndarray) -> None:
        """(controls, series), (series,) and (series,). A series with a NaN sits the word out."""
        row = np.vstack([np.ones_like(eeg), controls, self._lags, target, eeg])
        is_whole = np.isfinite(row).all(axis=0)
        row[:, ~is_whole] = 0.0
        self._lags = np.vstack([eeg, self._lags[:-1]])
        # Givens rotations leave the recursive residuals of the last two columns.
        for index, kept in enumerate(self._triangle):
            norm = np.hypot(kept[index], row[index])
            is_empty = norm == 0
            cos, sin = (kept[index] + is_empty) / (norm + is_empty), row[index] / (norm + is_empty)
            kept[:], row = cos * kept + sin * row, cos * row - sin * kept
            row[index] = 0.0
        x, y = row[-2:]
        self.n_words += is_whole
        self._xx += x * x
        self._yy += y * y
        self._xy += x * y
        # Scaling by the spread so far keeps the product's sign, which is all that the bet needs.
        self._n_left += y != 0  # the first words are fitted exactly
        product = x * y * self._n_left / np.maximum(np.sqrt(self._xx * self._yy), 1e-300)
        self._sum += product
        self._squares += product**2
        self.highest = np.maximum(self.highest, self.e_values)

    @property
    def e_values(self) -> np.ndarray:
        spread = _BEST_AT_WORDS + self._squares
        logs = self._sum**2 / (2 * spread) + np.log(_BEST_AT_WORDS / spread) / 2
        return np.asarray(np.exp(np.minimum(logs, _LARGEST_LOG)).mean(axis=0))

    @property
    def slopes(self) -> np.ndarray:
        return np.asarray(self._xy / np.maximum(self._xx, 1e-300))


@dataclass(frozen=True)
class Watched:
    """One target in one region, over the content words so far."""

    region: str
    target: str
    n_words: int
    slope: float
    """Volts per unit."""
    e_value: float
    highest: float
    threshold: float
    """The number of pairs that are watched, over alpha."""

    @property
    def fired(self) -> bool:
        return self.highest >= self.threshold


class Monitor:
    def __init__(
        self, terms: list[Term], regions: dict[str, tuple[np.ndarray, slice]], alpha: float
    ) -> None:
        self._regions, self._alpha = regions, alpha
        self._pairs = [(region, term) for region in regions for term in terms]
        self._n_controls = max((len(term.controls) for term in terms), default=0)
        self._evidence = Evidence(len(self._pairs), self._n_controls)

    def step(self, word: Word, epoch: np.ndarray) -> None:
        """The epoch is (channels, times)."""
        means = {
            name: weights @ epoch[:, span].mean(axis=1)
            for name, (weights, span) in self._regions.items()
        }
        values = np.zeros((self._n_controls + 2, len(self._pairs)))
        for column, (region, term) in zip(values.T, self._pairs, strict=True):
            known = [word.values.get(name, math.nan) for name in (*term.controls, term.target)]
            column[-len(known) - 1 :] = [*known, means[region]]
        self._evidence.step(values[:-2], values[-2], values[-1])

    def watched(self) -> list[Watched]:
        so_far = self._evidence
        columns = so_far.n_words, so_far.slopes, so_far.e_values, so_far.highest
        return [
            Watched(region, term.name, n, slope, e, highest, len(self._pairs) / self._alpha)
            for (region, term), n, slope, e, highest in zip(
                self._pairs, *(column.tolist() for column in columns), strict=True
            )
        ]
