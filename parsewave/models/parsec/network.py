"""A module's network. The same function runs it on torch tensors in training and on arrays in use.

Each item has a state. A hidden unit reads the states in a window around the item and adds to the
item's own, so it builds on the units of earlier types. The labels are read off the last state.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

Array = Any
"""A numpy array or a torch tensor."""
_REACH = 2
_JUMPS = np.array([1, 2, 4, 8])  # together they pool over 16 items


@dataclass(frozen=True)
class UnitType:
    name: str
    first: int
    last: int
    """The window, in items from the one that is labelled."""
    pooling: int = 0
    """With -1 or 1, a unit gives its greatest activity anywhere on that side."""

    @property
    def span(self) -> int:
        return self.last - self.first + 1


class Operations(NamedTuple):
    """What numpy and torch spell differently."""

    take: Callable[[Array, Array], Array]
    relu: Callable[[Array], Array]
    maximum: Callable[[Array, Array], Array]
    concatenate: Callable[[list[Array]], Array]


NUMPY = Operations(
    lambda rows, index: rows.take(index, 0), lambda x: np.maximum(x, 0), np.maximum, np.concatenate
)


class Wiring(NamedTuple):
    """Where each item finds the others, when sequences are laid end to end."""

    near: np.ndarray
    """(items, 5) the items from 2 before to 2 after; beyond its sequence, the number of items."""
    jumps: dict[int, np.ndarray]
    """For each side, (4, items) the items 1, 2, 4 and 8 away, or else the sequence's end."""

    @classmethod
    def of(cls, lengths: Sequence[int] | np.ndarray) -> "Wiring":
        ends = np.repeat(np.cumsum(lengths), lengths)
        starts, items = ends - np.repeat(lengths, lengths), np.arange(len(ends))
        near = items[:, None] + np.arange(-_REACH, _REACH + 1)
        near[(near < starts[:, None]) | (near >= ends[:, None])] = len(items)
        back, ahead = items - _JUMPS[:, None], items + _JUMPS[:, None]
        return cls(near, {-1: np.maximum(back, starts), 1: np.minimum(ahead, ends - 1)})


def final_states(
    weights: Mapping[str, Array],
    series: Sequence[UnitType],
    inputs: Array,
    wiring: Wiring,
    operations: Operations = NUMPY,
) -> Array:
    """(items, width) from (items, inputs)."""
    states = inputs @ weights["input"] + weights["input_bias"]
    nothing = states[:1] * 0
    for unit_type in series:
        name = unit_type.name
        near = wiring.near[:, _REACH + unit_type.first : _REACH + unit_type.last + 1]
        window = operations.take(operations.concatenate([states, nothing]), near.ravel())
        drive = window.reshape(len(states), -1) @ weights[f"{name}.reads"]
        activity = operations.relu(drive + weights[f"{name}.bias"])
        for jump in wiring.jumps.get(unit_type.pooling, ()):
            activity = operations.maximum(activity, operations.take(activity, jump))
        states = states + activity @ weights[f"{name}.writes"]
    return states


def label_scores(weights: Mapping[str, Array], states: Array) -> Array:
    """(items, labels) logits."""
    return states @ weights["output"] + weights["output_bias"]


def _absolute_positions(lengths: Sequence[int] | np.ndarray, n_positions: int) -> np.ndarray:
    """(sequences, positions) the item at each position or, past the end, the number of items."""
    lengths, positions = np.asarray(lengths)[:, None], np.arange(n_positions)
    starts = np.cumsum(lengths)[:, None] - lengths
    return np.where(positions < lengths, starts + positions, lengths.sum())


def scores_without_sharing(
    weights: Mapping[str, Array],
    series: Sequence[UnitType],
    inputs: Array,
    lengths: Sequence[int] | np.ndarray,
    operations: Operations = NUMPY,
) -> Array:
    """(items, labels) logits, where each position has its own weights and sees all the others.

    Items past the last position are given its scores.
    """
    n_positions = len(weights["input"]) // inputs.shape[1]
    padded = operations.concatenate([inputs, inputs[:1] * 0])
    flat = operations.take(padded, _absolute_positions(lengths, n_positions).ravel())
    alone = Wiring.of([1] * len(lengths))
    states = final_states(weights, series, flat.reshape(len(lengths), -1), alone, operations)
    scores = label_scores(weights, states).reshape(len(lengths) * n_positions, -1)
    places = [
        n * n_positions + min(i, n_positions - 1)
        for n, length in enumerate(lengths)
        for i in range(length)
    ]
    return operations.take(scores, np.array(places))
