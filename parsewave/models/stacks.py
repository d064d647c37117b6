"""A trained network run over a pool of parser states, a whole frontier at a time."""

from typing import NamedTuple

import numpy as np
from numba import njit

from parsewave.models import links as table
from parsewave.models.architecture import INPUT_GAIN, START, close_symbol, open_symbol
from parsewave.models.derivation import OPEN, REDUCE, SHIFT
from parsewave.models.kernels import log_sum_exp, lstm_cells, read_sequences
from parsewave.models.links import EMPTY, FIRST
from parsewave.models.matmul import Packed, affine, aligned_zeros, pack, padded_width
from parsewave.models.store import StoredModel


class _Layer(NamedTuple):
    feed: Packed
    recur: Packed


def _apply(packed: Packed, source: np.ndarray) -> np.ndarray:
    out = np.empty((len(source), packed.bias.size), np.float32)
    affine(source, np.arange(len(source)), packed, out)
    return out


class PackedNetwork:
    """The weights of `rnng.RNNG`, arranged for the search. Read-only, so parsers can share it."""

    def __init__(self, model: StoredModel) -> None:
        weights, vocabulary = model.weights, model.vocabulary

        def layer(name: str) -> _Layer:
            feed = pack(weights[f"{name}.input"], weights[f"{name}.bias"])
            return _Layer(feed, pack(weights[f"{name}.recurrent"]))

        self.vocabulary, self.width = vocabulary, model.shape.width
        self.n_actions = OPEN + len(vocabulary.labels)
        self.composes = model.shape.kind == "rnng"
        self.layers = [layer(f"stack.{number}") for number in range(model.shape.layers)]
        self.token_entries = INPUT_GAIN * weights["tokens"]
        symbols = INPUT_GAIN * weights["symbols"]
        self.symbol_gates = _apply(self.layers[0].feed, symbols)
        self.summary = pack(weights["summary.weight"], weights["summary.bias"])
        self.actions_and_classes = pack(
            np.vstack([weights["actions.weight"], weights["classes"]]),
            np.concatenate([weights["actions.bias"], weights["class_bias"]]),
        )
        cuts = vocabulary.class_starts[1:-1]
        self.class_members = list(
            map(pack, np.split(weights["tokens"], cuts), np.split(weights["token_bias"], cuts))
        )
        if self.composes:
            self.composer = pack(weights["compose.weight"], weights["compose.bias"])
            self.readers = [layer("compose_forward"), layer("compose_backward")]
            # Both directions read the label first, so that step is a table.
            brackets = np.array([[open_symbol(label)] for label in range(len(vocabulary.labels))])
            self.after_label = np.zeros((2, 2, len(brackets), self.width), np.float32)
            for reader, state in zip(self.readers, self.after_label, strict=True):
                read_sequences(symbols, brackets, np.ones(len(brackets), np.int64), *reader, *state)


class Stacks:
    """States are row numbers. Rows are reused once `keep_only` has found them unreachable."""

    def __init__(self, network: PackedNetwork) -> None:
        self.network = network
        self.links = np.zeros((0, table.N_FIELDS), np.int64)
        self._hidden = [aligned_zeros(0, network.width) for _ in network.layers]
        self._cell = [aligned_zeros(0, network.width) for _ in network.layers]
        self._entries = aligned_zeros(0, network.width)  # top entry, if a word or a phrase
        self._free = np.zeros(0, np.int64)
        self._count = np.zeros(0, np.int64)
        empty, first = self._allocate(2).reshape(2, 1)
        assert (empty[0], first[0]) == (EMPTY, FIRST)
        self._advance(first, np.array([START]), empty, empty, self._count[:1])

    def successor_scores(
        self, states: np.ndarray, scores: np.ndarray, token: int | None
    ) -> np.ndarray:
        """(states, actions) log probability after each action; SHIFT's includes the token's."""
        network, rows = self.network, self._count[: len(states)]
        affine(self._hidden[-1], states, network.summary, self._summary)
        summary = self._summary[: len(states)]
        np.maximum(summary, 0, out=summary)
        affine(summary, rows, network.actions_and_classes, self._logits)
        after = table.legal_scores(self.links, states, scores, self._logits, network.n_actions)
        if token is not None:
            vocabulary = network.vocabulary
            group = vocabulary.class_of[token]
            affine(summary, rows, network.class_members[group], self._members)
            _add_choice(after, self._logits, network.n_actions, len(vocabulary.class_sizes), group)
            member = token - vocabulary.class_starts[group]
            _add_choice(after, self._members, 0, vocabulary.class_sizes[group], member)
        return after

    def shift(self, parents: np.ndarray, token: int) -> np.ndarray:
        new, network = self._allocate(len(parents)), self.network
        _, *below = table.link(self.links, parents, np.full(len(new), SHIFT), new, False)
        self._entries[new] = network.token_entries[token]
        self._advance(new, np.full(len(new), self._feed(new[:1])[0]), *below)
        return new

    def extend(self, parents: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The states after these opens and reduces."""
        new, network = self._allocate(len(parents)), self.network
        labels, *below = table.link(self.links, parents, actions, new, network.composes)
        symbols = open_symbol(labels)
        if len(reducing := np.flatnonzero(actions == REDUCE)):
            if network.composes:
                self._entries[new[reducing]] = self._compose(parents[reducing], labels[reducing])
                symbols[reducing] = self._feed(new[reducing])
            else:
                symbols[reducing] = close_symbol(labels[reducing])
        self._advance(new, symbols, *below)
        return new

    def keep_only(self, states: np.ndarray) -> None:
        self._free = table.unreachable(self.links, states)

    def actions_to(self, state: int) -> list[int]:
        actions = []
        while state != FIRST:
            actions.append(int(self.links[state, table.ACTION]))
            state = self.links[state, table.PREVIOUS]
        return actions[::-1]

    def _compose(self, states: np.ndarray, labels: np.ndarray) -> np.ndarray:
        network = self.network
        *orders, lengths = table.daughters(self.links, states)
        ends = network.after_label.take(labels, axis=2)  # (direction, hidden|cell, phrases, width)
        for reader, order, end in zip(network.readers, orders, ends, strict=True):
            read_sequences(self._entries, order, lengths, *reader, end[0], end[1])
        both = np.concatenate([ends[0, 0], ends[1, 0]], axis=1)
        return np.tanh(_apply(network.composer, both)[:, : network.width])

    def _feed(self, states: np.ndarray) -> np.ndarray:
        """Project these states' top entries into the spare rows of the first layer's table."""
        first = len(self.network.symbol_gates)
        affine(self._entries, states, self.network.layers[0].feed, self._first_gates[first:])
        return first + self._count[: len(states)]

    def _advance(
        self,
        new: np.ndarray,
        first_gate_rows: np.ndarray,
        below: np.ndarray,
        distinct_below: np.ndarray,
        place: np.ndarray,
    ) -> None:
        fed, fed_rows = self._first_gates, first_gate_rows
        for number, layer in enumerate(self.network.layers):
            hidden, cell = self._hidden[number], self._cell[number]
            if number:
                fed, fed_rows = self._fed, self._count[: len(new)]
                affine(self._hidden[number - 1], new, layer.feed, fed)
            affine(hidden, distinct_below, layer.recur, self._recurrent)
            lstm_cells(fed, fed_rows, self._recurrent, place, hidden, cell, below, new)

    def _allocate(self, count: int) -> np.ndarray:
        if count > len(self._free):
            self._grow_pool(2 * (len(self.links) + count))
        if count > len(self._count):
            self._grow_scratch(2 * count)
        new, self._free = self._free[:count], self._free[count:]
        return new

    def _grow_pool(self, size: int) -> None:
        def grown(old: np.ndarray) -> np.ndarray:
            new = aligned_zeros(size, old.shape[1])
            new[: len(old)] = old
            return new

        self._free = np.concatenate([self._free, np.arange(len(self.links), size)])
        self.links = np.pad(self.links, ((0, size - len(self.links)), (0, 0)))
        self._hidden, self._cell = list(map(grown, self._hidden)), list(map(grown, self._cell))
        self._entries = grown(self._entries)

    def _grow_scratch(self, size: int) -> None:
        network = self.network
        n_symbols, n_gates = network.symbol_gates.shape
        self._count = np.arange(size)
        self._first_gates = aligned_zeros(n_symbols + size, n_gates)
        self._first_gates[:n_symbols] = network.symbol_gates
        self._fed, self._recurrent = aligned_zeros(2, size, n_gates)
        self._summary = aligned_zeros(size, network.summary.bias.size)
        self._logits = aligned_zeros(size, network.actions_and_classes.bias.size)
        self._members = aligned_zeros(size, padded_width(max(network.vocabulary.class_sizes)))


@njit(cache=True, nogil=True)
def _add_choice(after: np.ndarray, logits: np.ndarray, first: int, count: int, chosen: int) -> None:
    """Add to each SHIFT the log probability of one choice among `count` columns of `logits`."""
    for i in range(len(after)):
        options = logits[i][first : first + count]
        after[i, SHIFT] += options[chosen] - log_sum_exp(options)
