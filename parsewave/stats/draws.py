"""The two ways in which an effect is tested, each as weights and columns for `permute`.

Over participants: would other listeners show it? Over words: would other words? Every listener
hears the same story, so the first test alone takes any story-locked activity for an effect.
"""

from typing import NamedTuple

import numpy as np

from parsewave.stats.permutation import sign_flips, unit_columns


class Draws(NamedTuple):
    weights: np.ndarray
    """(draws, rows), each of norm 1; the first is the data as they are."""
    columns: np.ndarray
    """(rows, …), scaled so that `weights @ columns` are correlations."""
    dof: int


class Cell(NamedTuple):
    """One story's words of one class, as heard by some of the listeners."""

    target: np.ndarray
    """(words,) in the story's order; NaN where missing."""
    controls: np.ndarray
    """(words, controls)"""
    n_listeners: np.ndarray
    """(words,)"""
    mean_eeg: np.ndarray
    """(words, …) each run's mean taken out, then averaged over those listeners."""


def over_participants(
    values: np.ndarray, present: np.ndarray, side: np.ndarray | None, n_draws: int, seed: int
) -> Draws:
    """Sign flips or, if `side` is +1 and -1 for two groups (0 for neither), swaps between them.

    `values` has a row for each participant who is `present`. Draws are made for the whole study,
    so that all its tests share them.
    """
    flips = sign_flips(len(present), n_draws, seed)
    if side is None:
        return Draws(flips[:, present] / len(values) ** 0.5, unit_columns(values), len(values) - 1)
    lots = np.random.default_rng(seed).random(flips.shape)[:, present]
    labels = side[present][np.argsort(lots, axis=1)]
    labels[0] = side[present]
    weights = unit_columns((labels - labels[0].mean()).T).T
    return Draws(weights, unit_columns(values - values.mean(axis=0)), len(values) - 2)


def over_words(sides: list[list[Cell]], n_draws: int) -> Draws:
    """Circular shifts of the residualised target along each story, by the same share of each.

    With two sides, the effect is the first one's slope less the second one's.
    """
    weights, columns, dof = [], [], -1
    for sign, cells in zip((1, -1), sides, strict=False):
        target, controls, n_listeners, eeg = (
            np.concatenate(part) for part in zip(*cells, strict=True)
        )
        lengths = np.array([len(cell.target) for cell in cells])
        story = np.repeat(np.arange(len(cells)), lengths)
        known = np.isfinite(target) & np.isfinite(controls).all(axis=1)
        root_weight = np.sqrt(n_listeners * known)
        design = _standardised(np.column_stack([target, controls]), known)
        target, design = design[:, 0], np.column_stack([design[:, 1:], np.eye(len(cells))[story]])
        basis, spread, to_design = np.linalg.svd(root_weight[:, None] * design, full_matrices=False)
        rank = int((spread > 1e-7 * spread[0]).sum())
        basis, spread, to_design = basis[:, :rank], spread[:rank], to_design[:rank]
        fitted = design @ (to_design.T @ (basis.T @ (root_weight * target) / spread))
        left = np.where(known, target - fitted, 0.0)

        first, length = (np.cumsum(lengths) - lengths)[story], lengths[story]
        shifts = np.arange(n_draws)[:, np.newaxis] * length // n_draws
        shifted = root_weight * left[first + (np.arange(len(left)) - first + shifts) % length]
        shifted -= shifted @ basis @ basis.T
        weights.append(sign * shifted / np.maximum(np.square(shifted).sum(axis=1), 1e-30)[:, None])

        eeg = eeg.reshape(len(eeg), -1)
        eeg *= root_weight[:, np.newaxis].astype(eeg.dtype)
        eeg -= basis.astype(eeg.dtype) @ (basis.T.astype(eeg.dtype) @ eeg)
        columns.append(eeg)
        dof += int((root_weight > 0).sum()) - rank
    joined = np.concatenate(columns) if len(columns) > 1 else columns[0]
    shape = (len(joined), *sides[0][0].mean_eeg.shape[1:])
    units, dof = unit_columns(np.hstack(weights).T).T, max(dof, 1)
    # Slow EEG and a slow target agree by chance more than independent words would. Each point is
    # scaled by its own spread over the shifts, so that no target or point swamps the others.
    squares = np.zeros(joined.shape[1], joined.dtype)
    for start in range(0, n_draws, 256):
        maps = units[start : start + 256].astype(joined.dtype) @ joined
        squares += np.einsum("ij,ij->j", maps, maps)
    joined /= np.sqrt(np.where(squares > 0, squares * (dof + 1) / n_draws, 1))
    return Draws(units, joined.reshape(shape), dof)


def _standardised(columns: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Zero in the rows that are not known, and in constant columns."""
    rows = columns[known]
    spread = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), np.inf)
    return np.where(known[:, np.newaxis], (columns - rows.mean(axis=0)) / spread, 0.0)
