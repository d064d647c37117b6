"""Cluster permutation tests.

Flipping signs, swapping groups and shifting a predictor are one computation: each draw is a row
of unit weights, whose product with the normalised data is a map of correlations, and t is a
function of that. A block of draws is one matrix product.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from pydantic import ValidationError
from scipy import sparse
from scipy.special import stdtrit
from threadpoolctl import ThreadpoolController

from parsewave.errors import InputError
from parsewave.stats import cluster_kernels
from parsewave.stats.group_settings import ClusterSettings

_VALUES_PER_BLOCK = 2**20
_blas = cache(ThreadpoolController)


@dataclass(frozen=True)
class ClusterResult:
    """Maps are (times, channels). Clusters are numbered from 1, the strongest first."""

    t: np.ndarray
    labels: np.ndarray
    """Each point's cluster; 0 for none."""
    masses: np.ndarray
    """(clusters,) summed t."""
    p_values: np.ndarray
    """(clusters,) two-sided, corrected over the map."""
    strength: np.ndarray
    """What is tested at each point: its cluster's absolute mass, or its TFCE score."""
    null: np.ndarray
    """(draws,) the largest strength in each draw. The first draw is the data as they are."""


def cluster_test(
    X: np.ndarray,
    adjacency: Any,
    n_permutations: int = 1000,
    seed: int = 0,
    *,
    method: str = "mass",
    threshold: float = 0.05,
    tfce_step: float = 0.2,
    n_jobs: int | None = None,
) -> ClusterResult:
    """Two-sided cluster test against zero, for X of shape (participants, times, channels).

    `adjacency` is (channels, channels), sparse or dense. `threshold` is the p at which a point
    joins a cluster; with `method="tfce"`, clusters are the connected points with p < 0.05. The
    result depends on `seed`, and not on the number of threads, `n_jobs`.
    """
    options = {"method": method, "threshold": threshold, "tfce_step": tfce_step, "seed": seed}
    try:
        settings = ClusterSettings.model_validate(options | {"n_permutations": n_permutations})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"Bad {problem['loc'][0]}: {problem['msg']}.") from None
    X = np.asarray(X, float)
    if X.ndim != 3 or len(X) < 2 or not X.size:
        raise InputError(f"X must be (2 or more participants, times, channels), not {X.shape}.")
    if not np.isfinite(X).all():
        raise InputError(f"X[{np.argwhere(~np.isfinite(X))[0, 0]}] holds NaN or infinite values.")
    if np.shape(adjacency) != (X.shape[2],) * 2:
        raise InputError(
            f"adjacency must be (channels, channels) = {(X.shape[2],) * 2}, not "
            f"{np.shape(adjacency)}."
        )
    flips = sign_flips(len(X), n_permutations, seed)
    columns = unit_columns(X)
    return permute(
        flips / len(X) ** 0.5,
        columns,
        len(X) - 1,
        adjacency,
        settings,
        n_jobs or os.cpu_count() or 1,
    )


def sign_flips(n: int, n_draws: int, seed: int) -> np.ndarray:
    """(draws, n) of ±1, the first all +1. Every pattern once, if there are few enough."""
    if n - 1 <= np.log2(n_draws):  # a pattern and its opposite give the same two-sided test
        return 1.0 - 2 * (np.arange(2 ** (n - 1))[:, np.newaxis] >> np.arange(n) & 1)
    flips = 1.0 - 2 * np.random.default_rng(seed).integers(2, size=(n_draws, n))
    flips[0] = 1
    return flips


def unit_columns(data: np.ndarray) -> np.ndarray:
    """Scaled to norm 1 along the first axis; a column of zeros stays as it is."""
    norms = np.sqrt(np.einsum("i...,i...->...", data, data))
    return np.asarray(data / np.where(norms > 0, norms, 1))


def t_values(r: np.ndarray, dof: int) -> np.ndarray:
    return np.asarray(r * np.sqrt(dof / np.maximum(1 - r * r, 1e-12)))


def p_values(null: np.ndarray, observed: np.ndarray | float) -> np.ndarray:
    """The share of draws that reach each observed value. Rounding does not break a tie."""
    return 1 - np.searchsorted(np.sort(null), np.multiply(observed, 1 - 1e-5)) / len(null)


def permute(
    weights: np.ndarray,
    columns: np.ndarray,
    dof: int,
    adjacency: Any,
    settings: ClusterSettings,
    n_threads: int = 1,
) -> ClusterResult:
    """Test the maps `weights @ columns`, of shapes (draws, n) and (n, times, channels)."""
    links = sparse.csr_array(adjacency).astype(bool)
    links = sparse.csr_array(sparse.triu(links + links.T, 1) + sparse.tril(links + links.T, -1))
    graph = links.indptr.astype(np.int64), links.indices.astype(np.int64)
    critical = stdtrit(dof, 1 - settings.threshold / 2)
    limit = float(critical / np.sqrt(dof + critical**2))
    step = settings.tfce_step if settings.method == "tfce" else 0.0
    shape, given = columns.shape[1:], columns.reshape(len(columns), -1)
    first = weights[0].astype(given.dtype)
    weights, flat = weights.astype(np.float32), np.asarray(given, np.float32)
    size = max(_VALUES_PER_BLOCK // flat.shape[1], min(len(flat), 256), 1)

    def block(start: int) -> np.ndarray:
        maps = (weights[start : start + size] @ flat).reshape(-1, *shape)
        return cluster_kernels.largest(maps, dof, limit, step, *graph)

    # BLAS rounds differently when it splits a product over its own threads.
    with _blas().limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
        observed = (first @ given).reshape(shape).astype(float)
        drawn = list(pool.map(block, range(1, len(weights), size)))

    if step:
        strength = cluster_kernels.tfce_scores(observed, dof, step, *graph)
        null = np.concatenate([[strength.max()], *drawn])
        standing = observed * (p_values(null, strength) < settings.alpha)
        labels, masses = cluster_kernels.cluster_masses(standing, dof, 0.0, *graph)
    else:
        labels, masses = cluster_kernels.cluster_masses(observed, dof, limit, *graph)
        strength = np.append(0, np.abs(masses))[labels]
        null = np.concatenate([[strength.max()], *drawn])
    peaks = np.zeros(len(masses) + 1)
    np.maximum.at(peaks, labels.ravel(), strength.ravel())
    order = np.argsort(-peaks[1:], kind="stable")
    labels = np.append(0, np.argsort(order) + 1)[labels]
    p = p_values(null, peaks[1:][order])
    return ClusterResult(t_values(observed, dof), labels, masses[order], p, strength, null)
