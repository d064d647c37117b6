"""Regression on the continuous signal, in which every word's response is modelled at once.

A design is (samples, columns) and mostly zero; each column gets a coefficient at every lag.
"""

import numpy as np
from scipy import linalg, sparse

_RIDGE = 1e-10  # settles collinear controls, and moves nothing else


class _Lagged:
    """One run's design. Its lagged copies are never built, except at the masked samples."""

    def __init__(self, design: np.ndarray, lags: np.ndarray, masked: np.ndarray) -> None:
        margin = (len(masked) - len(design)) // 2
        self._lags, self._design = lags, np.pad(design, ((margin, margin), (0, 0)))
        self._events = np.flatnonzero(self._design.any(axis=1))
        self._values = self._design[self._events].T
        column, event = np.nonzero(self._values)
        rows = self._events[event, np.newaxis] + lags
        entry, lag = np.nonzero(masked[rows])
        places = rows[entry, lag], column[entry] * len(lags) + lag
        shape = len(masked), design.shape[1] * len(lags)
        self._at_masked = sparse.csr_array((self._values[column, event][entry], places), shape)

    def times_signal(self, eeg: np.ndarray) -> np.ndarray:
        """(columns * lags, channels), for a signal that is zero where it is masked."""
        return np.concatenate(self._correlation(eeg, self._lags).swapaxes(0, 1))

    def times_design(self, other: "_Lagged") -> np.ndarray:
        """(columns * lags, other's columns * lags).

        Without masking, an entry would depend only on the difference of its two lags. So this is
        a cross-correlation, less what the masked samples add.
        """
        n = len(self._lags)
        by_difference = self._correlation(other._design, np.arange(1 - n, n)).transpose(1, 2, 0)
        blocks = by_difference[:, :, np.subtract.outer(self._lags, self._lags) + n - 1]
        lost = (self._at_masked.T @ other._at_masked).toarray()
        return np.asarray(blocks.swapaxes(1, 2).reshape(lost.shape) - lost)

    def _correlation(self, signal: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return np.stack([self._values @ signal.take(self._events + step, axis=0) for step in steps])


class OverlapModel:
    """Solves for the controls once; each target then costs only its own columns."""

    def __init__(self, controls: list[np.ndarray], eeg: list[np.ndarray], lags: np.ndarray) -> None:
        """For each run, a design and its (samples, channels) EEG, NaN where it is masked."""
        margin = ((len(lags) + np.abs(lags).max(),) * 2, (0, 0))
        padded = [np.pad(run, margin, constant_values=np.nan) for run in eeg]
        self._lags, self._masked = lags, [np.isnan(run).any(axis=1) for run in padded]
        for run, masked in zip(padded, self._masked, strict=True):
            run[masked] = 0
        self._eeg, self._controls = padded, self._lagged(controls)
        self._factor = linalg.cholesky(self._gram(self._controls), lower=True, check_finite=False)
        self._explained = self._whitened(self._times_eeg(self._controls))

    def response(self, targets: list[np.ndarray]) -> np.ndarray:
        """(columns, lags, channels) for a further design per run. An empty column gets zeros."""
        runs = self._lagged(targets)
        pairs = zip(runs, self._controls, strict=True)
        shared = self._whitened(np.sum([run.times_design(other) for run, other in pairs], axis=0).T)
        left = linalg.cho_factor(self._gram(runs) - shared.T @ shared)
        solution = linalg.cho_solve(left, self._times_eeg(runs) - shared.T @ self._explained)
        return np.asarray(solution).reshape(-1, len(self._lags), solution.shape[1])

    def _lagged(self, designs: list[np.ndarray]) -> list[_Lagged]:
        pairs = zip(designs, self._masked, strict=True)
        return [_Lagged(design, self._lags, masked) for design, masked in pairs]

    def _gram(self, runs: list[_Lagged]) -> np.ndarray:
        gram = np.sum([run.times_design(run) for run in runs], axis=0)
        sizes = gram.diagonal().reshape(-1, len(self._lags)).max(axis=1).repeat(len(self._lags))
        gram[np.diag_indices_from(gram)] += np.where(sizes > 0, _RIDGE * sizes, 1.0)
        return np.asarray(gram)

    def _times_eeg(self, runs: list[_Lagged]) -> np.ndarray:
        pairs = zip(runs, self._eeg, strict=True)
        return np.asarray(np.sum([run.times_signal(eeg) for run, eeg in pairs], axis=0))

    def _whitened(self, products: np.ndarray) -> np.ndarray:
        return linalg.solve_triangular(self._factor, products, lower=True, check_finite=False)
