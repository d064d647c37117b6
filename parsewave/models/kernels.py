"""The network's non-linear steps for the search, fused and written so that they vectorise."""

import numpy as np
from numba import njit

from parsewave.models.matmul import Packed, affine

_FAST = {"contract", "reassoc", "arcp", "nsz", "nnan", "ninf"}
_f = np.float32


@njit(inline="always")
def _exp(x: np.float32) -> np.float32:
    """exp to float32 rounding, as 2**n times a polynomial; libm's does not vectorise."""
    x = min(max(x, _f(-80)), _f(80))
    n = np.floor(x * _f(1.4426950408889634) + _f(0.5))
    r = x - n * _f(0.6931471805599453)
    tail = _f(1 / 24) + r * (_f(1 / 120) + r * (_f(1 / 720) + r * _f(1 / 5040)))
    series = _f(1) + r * (_f(1) + r * (_f(0.5) + r * (_f(1 / 6) + r * tail)))
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@njit(inline="always")
def _sigmoid(x: np.float32) -> np.float32:
    return _f(1) / (_f(1) + _exp(-x))


@njit(inline="always")
def _tanh(x: np.float32) -> np.float32:
    return _f(1) - _f(2) / (_f(1) + _exp(x + x))


@njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
def lstm_cells(
    fed: np.ndarray,
    fed_rows: np.ndarray,
    recurrent: np.ndarray,
    recurrent_rows: np.ndarray,
    hidden: np.ndarray,
    cell: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
) -> None:
    """Step rows `before` of (hidden, cell) into rows `after`, given both gate projections."""
    width = hidden.shape[1]
    gates = np.empty(4 * width, np.float32)
    enter, forget = gates[:width], gates[width : 2 * width]
    show, candidate = gates[2 * width : 3 * width], gates[3 * width :]
    for i in range(len(after)):
        a, b = fed[fed_rows[i]], recurrent[recurrent_rows[i]]
        for j in range(3 * width):
            gates[j] = _sigmoid(a[j] + b[j])
        a, b = a[3 * width :], b[3 * width :]
        old_cell, new_cell, new_hidden = cell[before[i]], cell[after[i]], hidden[after[i]]
        for j in range(width):
            candidate[j] = forget[j] * old_cell[j] + enter[j] * _tanh(a[j] + b[j])
        for j in range(width):
            new_cell[j] = candidate[j]
            new_hidden[j] = show[j] * _tanh(candidate[j])


@njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
def log_sum_exp(values: np.ndarray) -> float:
    top = values[0]
    for j in range(len(values)):
        top = max(top, values[j])
    total = _f(0)
    for j in range(len(values)):
        total += _exp(values[j] - top)
    return np.float64(top) + np.log(np.float64(total))


@njit(cache=True, nogil=True)
def read_sequences(
    entries: np.ndarray,
    members: np.ndarray,
    lengths: np.ndarray,
    feed: Packed,
    recur: Packed,
    hidden: np.ndarray,
    cell: np.ndarray,
) -> None:
    """Run sequence i, entries[members[i, :lengths[i]]], on from row i of (hidden, cell)."""
    order = np.argsort(-lengths)
    rows = np.empty(lengths.sum(), np.int64)
    n_running = np.zeros(lengths.max(), np.int64)
    filled = 0
    for position in range(len(n_running)):
        for i in order:
            if position < lengths[i]:
                rows[filled] = members[i, position]
                filled += 1
                n_running[position] += 1
    fed = np.empty((len(rows), feed.bias.size), np.float32)
    recurrent = np.empty((len(order), feed.bias.size), np.float32)
    affine(entries, rows, feed, fed)
    first = 0
    for count in n_running:
        running, index = order[:count], np.arange(count)
        affine(hidden, running, recur, recurrent)
        lstm_cells(fed, first + index, recurrent, index, hidden, cell, running, running)
        first += count
