"""Derivations laid out as index arrays, so that a batch trains without a loop over actions.

A node is the stack after some actions. It has one input, the entry that was pushed last, and
predicts the next action.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from parsewave.errors import InputError
from parsewave.models.architecture import START, Kind, close_symbol, n_symbols, open_symbol
from parsewave.models.derivation import OPEN, REDUCE, SHIFT, Derivation, Step
from parsewave.models.forest_lstm import Forest
from parsewave.models.vocabulary import Vocabulary

NONE = -1


class Sentence(NamedTuple):
    """Arrays of shape (nodes,). `below` and `mother` are offsets from the node itself."""

    below: np.ndarray
    depth: np.ndarray
    action: np.ndarray
    """The action taken from this node."""
    token: np.ndarray
    """The token that this action generates, or NONE."""
    spelt_token: np.ndarray
    """The token that it would be if training had not seen the word."""
    height: np.ndarray
    """Levels of composition inside the node's input; 0 for a word or a bracket."""
    symbol: np.ndarray
    """The input if it is a bracket, or the label's bracket if it is composed; else NONE."""
    mother: np.ndarray
    """The node whose input is composed from this one's; 0 if none."""


def lay_out(derivation: Derivation, vocabulary: Vocabulary, kind: Kind) -> Sentence:
    if kind == "lstm":
        derivation = [*(step for step in derivation if step.kind == SHIFT), Step(REDUCE)]
    n = len(derivation)
    below, depth, action, height, mother = np.zeros((5, n), dtype=np.int64)
    token, spelt_token, symbol = np.full((3, n), NONE)
    symbol[0] = START
    opened: list[tuple[int, int]] = []  # node, label
    for node, step in enumerate(derivation):
        action[node], new, base = step.kind, node + 1, node
        if new == n:
            break
        if step.kind == SHIFT:
            token[node] = vocabulary.ids[vocabulary.token_for(step.text)]
            spelt_token[node] = vocabulary.ids[vocabulary.token_by_spelling(step.text)]
        elif step.kind == OPEN:
            if step.text not in vocabulary.labels:
                raise InputError(f"The label {step.text} is not in the model's training trees.")
            label = vocabulary.labels.index(step.text)
            action[node], symbol[new] = OPEN + label, open_symbol(label)
            opened.append((new, label))
        elif kind == "rnng_nocomp":
            symbol[new] = close_symbol(opened.pop()[1])
        else:
            bracket, label = opened.pop()
            symbol[new] = open_symbol(label)
            while base != bracket:
                mother[base], height[new] = new - base, max(height[new], height[base] + 1)
                base += below[base]
            base += below[base]
        below[new], depth[new] = base - new, depth[base] + 1
    return Sentence(below, depth, action, token, spelt_token, height, symbol, mother)


class PhraseLevel(NamedTuple):
    """All phrases of one height, as sequences of their label and then their daughters."""

    leaves: Tensor
    """(n,) rows of the embedding table that these phrases read."""
    lower: Tensor
    """(m,) lower phrases that they read."""
    forward: Tensor
    """(n + m,) the leaves and lower phrases, in the order of the forest's nodes."""
    backward: Tensor
    """The same with each phrase's daughters reversed."""
    forest: Forest
    last: Tensor
    """(phrases,) the node that ends each sequence."""


@dataclass(frozen=True)
class Batch:
    """Nodes in the stack forest's order. The embedding table is symbols, then tokens."""

    stack: Forest
    leaves: Tensor
    """Rows of the embedding table that are pushed."""
    levels: list[PhraseLevel]
    inputs: Tensor
    """(nodes,) each node's input, among the leaves followed by the phrases."""
    actions: Tensor
    can_shift: Tensor
    can_reduce: Tensor
    word_nodes: Tensor
    """(words,) the nodes that generate a token, sorted by that token."""
    tokens: Tensor


def collate(
    sentences: list[Sentence], vocabulary: Vocabulary, kind: Kind, forget: np.ndarray | None = None
) -> Batch:
    """`forget` is each token's probability of being treated as an unseen word."""
    nodes = Sentence(*map(np.concatenate, zip(*sentences, strict=True)))
    index = np.arange(len(nodes.depth))
    token = nodes.token
    if forget is not None:
        unseen = torch.rand(len(token)).numpy() < forget[token]
        token = np.where(unseen, nodes.spelt_token, token)
    first_token_row = n_symbols(len(vocabulary.labels))
    row = np.where(nodes.symbol == NONE, np.roll(token, 1) + first_token_row, nodes.symbol)

    by_height = np.argsort(nodes.height, kind="stable")
    place = np.argsort(by_height)
    n_leaves = int((nodes.height == 0).sum())
    mother = index + nodes.mother
    mother_height = np.where(nodes.mother > 0, nodes.height[mother], 0)
    levels = []
    for height in range(1, nodes.height.max() + 1):
        daughters = np.flatnonzero(mother_height == height)
        daughters = daughters[np.argsort(mother[daughters], kind="stable")]
        levels.append(_phrase_level(daughters, mother, row, place - n_leaves))

    stack, order, _ = Forest.sort(index + nodes.below, nodes.depth)
    is_start = nodes.depth == 0
    after_open = np.roll(nodes.action, 1) >= OPEN
    word_nodes = np.flatnonzero(token[order] != NONE)
    word_nodes = word_nodes[np.argsort(token[order][word_nodes], kind="stable")]
    return Batch(
        stack=stack,
        leaves=torch.from_numpy(row[by_height[:n_leaves]]),
        levels=levels,
        inputs=torch.from_numpy(place[order]),
        actions=torch.from_numpy(nodes.action[order]),
        can_shift=torch.from_numpy((~is_start | (kind == "lstm"))[order]),
        can_reduce=torch.from_numpy(~(is_start | after_open)[order]),
        word_nodes=torch.from_numpy(word_nodes),
        tokens=torch.from_numpy(token[order][word_nodes]),
    )


def _phrase_level(
    daughters: np.ndarray, mother: np.ndarray, row: np.ndarray, phrase_number: np.ndarray
) -> PhraseLevel:
    phrases, first, counts = np.unique(mother[daughters], return_index=True, return_counts=True)
    members = np.insert(daughters, first, phrases)
    starts, lengths = first + np.arange(len(first)), counts + 1
    start, length = np.repeat(starts, lengths), np.repeat(lengths, lengths)
    position = np.arange(len(members)) - start
    mirrored = start + np.where(position > 0, length - position, 0)
    is_lower = (position > 0) & (phrase_number[members] >= 0)
    gathered = np.argsort(np.argsort(is_lower, kind="stable"))
    forest, order, rank = Forest.sort(np.arange(len(members)) - 1, position)
    return PhraseLevel(
        leaves=torch.from_numpy(row[members[~is_lower]]),
        lower=torch.from_numpy(phrase_number[members[is_lower]]),
        forward=torch.from_numpy(gathered[order]),
        backward=torch.from_numpy(gathered[mirrored[order]]),
        forest=forest,
        last=torch.from_numpy(rank[starts + counts]),
    )
