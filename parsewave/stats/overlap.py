"""Regression on the continuous signal, in which every word's response is modelled at once."""

import numpy as np
from scipy import linalg, sparse


class OverlapModel:
    """Normal equations for a response, at each lag, to each column of a continuous design.

    Without masking, the product of two lagged columns depends only on the lags' difference. So
    the equations come from cross-correlations at the events, less what the masked samples add.
    """

    def __init__(self, n_columns: int, lags: np.ndarray, n_channels: int) -> None:
        self._lags = lags  # consecutive samples
        self._xx = np.zeros((n_columns * len(lags),) * 2)
        self._xy = np.zeros((n_columns, len(lags), n_channels))

    def add(self, design: np.ndarray, eeg: np.ndarray) -> None:
        """One run: (samples, columns), mostly zero, and (samples, channels) with NaN to mask."""
        lags, n_lags, n_columns = self._lags, len(self._lags), design.shape[1]
        margin = ((n_lags + np.abs(lags).max(),) * 2, (0, 0))
        design, eeg = np.pad(design, margin), np.pad(eeg, margin, constant_values=np.nan)
        masked = np.isnan(eeg).any(axis=1)
        eeg[masked] = 0
        events = np.flatnonzero(design.any(axis=1))
        values = design[events].T
        for index, lag in enumerate(lags):
            self._xy[:, index] += values @ eeg[events + lag]

        ahead = np.stack([values @ design[events + step] for step in range(n_lags)])
        by_difference = np.concatenate([ahead[:0:-1].transpose(0, 2, 1), ahead])
        blocks = by_difference[np.subtract.outer(lags, lags) + n_lags - 1]  # (lag, lag, col, col)
        self._xx += blocks.transpose(2, 0, 3, 1).reshape(self._xx.shape)

        sample, column = np.nonzero(design)
        rows = sample[:, np.newaxis] + lags
        entry, lag = np.nonzero(masked[rows])
        places = rows[entry, lag], column[entry] * n_lags + lag
        shape = len(design), n_columns * n_lags
        lost = sparse.csr_array((design[sample, column][entry], places), shape=shape)
        self._xx -= (lost.T @ lost).toarray()

    def solve(self) -> np.ndarray:
        """(columns, lags, channels). A column that never occurs gets zeros."""
        diagonal = self._xx.diagonal()
        scale = (
            np.where(
                diagonal
                > 1e-9 * diagonal.reshape(len(self._xy), -1).max(axis=1).repeat(len(self._lags)),
                diagonal,
                np.inf,
            )
            ** -0.5
        )
        # The trace of a ridge settles collinear controls, and moves nothing else.
        xx = self._xx * scale * scale[:, np.newaxis] + 1e-10 * np.eye(len(scale))
        xy = scale[:, np.newaxis] * self._xy.reshape(len(scale), -1)
        solution = linalg.cho_solve(linalg.cho_factor(xx, overwrite_a=True), xy)
        return np.asarray(scale[:, np.newaxis] * solution).reshape(self._xy.shape)
