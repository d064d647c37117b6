"""Least squares from centred sufficient statistics, for words that come in chunks of any size."""

import copy

import numpy as np
from scipy.linalg.blas import dgemm

from parsewave.stats.terms import Fit, Term

_COLLINEAR = 1e-9  # share of a predictor's variance that the ones before it leave


class Moments:
    """Means and centred sums of products of predictors x and outputs y, in float64."""

    def __init__(self, n_predictors: int, n_outputs: int) -> None:
        self.n = 0
        self.mean_x, self.mean_y = np.zeros(n_predictors), np.zeros(n_outputs)
        self.xx, self.yy = np.zeros((n_predictors, n_predictors)), np.zeros(n_outputs)
        self.xy = np.zeros((n_predictors, n_outputs))

    def add(self, x: np.ndarray, y: np.ndarray) -> None:
        """x is (words, predictors) and y is (words, outputs)."""
        count, total = len(x), self.n + len(x)
        step_x, step_y = x.mean(axis=0) - self.mean_x, y.mean(axis=0) - self.mean_y
        # Around this point, the chunk's products are exactly what the centred sums gain.
        toward_chunk = 1 - np.sqrt(self.n / total)
        x, y = x - (self.mean_x + toward_chunk * step_x), y - (self.mean_y + toward_chunk * step_y)
        self.xx += x.T @ x
        dgemm(1.0, y.T, x, 1.0, self.xy.T, overwrite_c=True)  # xy += x.T @ y, in place
        self.yy += np.einsum("ij,ij->j", y, y)
        self.mean_x += step_x * (count / total)
        self.mean_y += step_y * (count / total)
        self.n = total

    def fit(self, names: list[str], term: Term, outputs: np.ndarray | None) -> Fit:
        columns = [names.index(name) for name in (*term.controls, term.target)]
        basis, kept = orthonormal_basis(self.xx, self.mean_x, self.n, columns)
        dof = self.n - 1 - len(basis)
        if self.n < len(columns) + 2:
            return Fit(self.n, problem=f"it needs {len(columns) + 2} words, and has {self.n}")
        if not kept[-1]:
            return Fit(self.n, problem="it is constant, or collinear with the controls")
        dropped = [name for name, is_kept in zip(term.controls, kept, strict=False) if not is_kept]
        scale = basis[-1, columns[-1]]  # one over the norm of what the controls leave of it
        xy, yy = (self.xy, self.yy) if outputs is None else (self.xy[:, outputs], self.yy[outputs])
        basis, xy = basis[:, columns], xy[columns]
        beta = (scale * basis[-1]) @ xy
        residual = np.maximum(yy - np.square(basis @ xy).sum(axis=0), 0)
        return Fit(self.n, beta, scale * np.sqrt(residual / dof), "", dropped, dof)


def orthonormal_basis(
    xx: np.ndarray, means: np.ndarray, n: int, columns: list[int]
) -> tuple[np.ndarray, list[bool]]:
    """Gram-Schmidt over these centred predictors, skipping those that add nothing.

    Returns (kept, predictors) weights that combine them into orthonormal ones, and which are kept.
    """
    basis, kept = np.zeros((0, len(xx))), []
    for column in columns:
        weights = -(basis @ xx[column]) @ basis
        weights[column] += 1
        left = weights @ xx @ weights
        kept.append(bool(left > _COLLINEAR * xx[column, column] + 1e-24 * n * means[column] ** 2))
        if kept[-1]:
            basis = np.vstack([basis, weights / np.sqrt(left)])
    return basis, kept


class Regression:
    """Fits every term. Terms share their statistics for as long as they have the same words."""

    def __init__(self, terms: list[Term], n_outputs: int) -> None:
        self.terms = terms
        self.names = list(dict.fromkeys(n for term in terms for n in (*term.controls, term.target)))
        self._needs = np.array(
            [[name in (*term.controls, term.target) for name in self.names] for term in terms]
        )
        self._groups = [(list(range(len(terms))), Moments(len(self.names), n_outputs))]

    def usable(self, x: np.ndarray) -> np.ndarray:
        """(words, terms) whether a word has all that a term needs."""
        return np.asarray(~(~np.isfinite(x) @ self._needs.T))

    def step(self, x: np.ndarray, y: np.ndarray) -> None:
        """x is (words, predictors) in the order of `names`, NaN if missing; y (words, outputs)."""
        usable, x = self.usable(x), np.where(np.isfinite(x), x, 0.0)
        groups: list[tuple[list[int], Moments]] = []
        for members, moments in self._groups:
            by_words: dict[bytes, list[int]] = {}
            for term in members:
                by_words.setdefault(usable[:, term].tobytes(), []).append(term)
            copies = [moments, *(copy.deepcopy(moments) for _ in range(len(by_words) - 1))]
            groups += zip(by_words.values(), copies, strict=True)
        self._groups = groups
        for members, moments in groups:
            words = usable[:, members[0]]
            if words.any():
                moments.add(x[words], y if words.all() else y[words])

    def fits(self, outputs: np.ndarray | None = None, n_terms: int | None = None) -> dict[str, Fit]:
        """Of these outputs and the first terms; by default, of all."""
        owner = {term: moments for members, moments in self._groups for term in members}
        return {
            term.name: owner[index].fit(self.names, term, outputs)
            for index, term in enumerate(self.terms[:n_terms])
        }
