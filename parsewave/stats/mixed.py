"""Linear models with a random intercept per participant, by maximum likelihood."""

import numpy as np
from scipy.optimize import minimize_scalar

from parsewave.stats.regression import orthonormal_basis


class RandomIntercepts:
    """Keeps each participant's means and the pooled products around them, which is all that the
    likelihood needs. The last column of the data is the outcome."""

    def __init__(self, participants: list[np.ndarray]) -> None:
        self._counts = np.array([len(rows) for rows in participants])
        self._means = np.array([rows.mean(axis=0) for rows in participants])
        self._within = sum(
            (rows - rows.mean(axis=0)).T @ (rows - rows.mean(axis=0)) for rows in participants
        )

    def deviance(self, predictors: list[int]) -> float:
        """-2 log likelihood of the model with an intercept and these columns."""
        profiled = lambda log_ratio: self._profiled(np.exp(log_ratio), predictors)  # noqa: E731
        grid = np.arange(-21.0, 16, 3)
        start = min(grid, key=profiled)
        best = minimize_scalar(profiled, bounds=(start - 3, start + 3), options={"xatol": 1e-6})
        return float(min(best.fun, self._profiled(0.0, predictors)))

    def _profiled(self, variance_ratio: float, predictors: list[int]) -> float:
        n, inflation = int(self._counts.sum()), 1 + variance_ratio * self._counts
        weights = self._counts / inflation
        grand = np.average(self._means, axis=0, weights=weights)
        between = self._means - grand
        products = self._within + between.T @ (weights[:, np.newaxis] * between)
        basis, _ = orthonormal_basis(products, grand, n, predictors)
        residual = max(products[-1, -1] - np.square(basis @ products[-1]).sum(), 1e-300)
        return float(n * (1 + np.log(2 * np.pi * residual / n)) + np.log(inflation).sum())
