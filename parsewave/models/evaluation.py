"""Perplexity and labelled bracket F1 on a treebank."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from parsewave.models.derivation import Derivation, spans_of, tokens_of
from parsewave.models.language_model import load_trained_model
from parsewave.models.store import StoredModel

_TREES_PER_JOB = 10


class BracketScore(NamedTuple):
    """In percent."""

    precision: float
    recall: float
    f1: float

    @staticmethod
    def of(matched: int, proposed: int, wanted: int) -> "BracketScore":
        shares = matched / proposed, matched / wanted, 2 * matched / (proposed + wanted)
        return BracketScore(*(100 * float(share) for share in shares))


def count_brackets(parsed: Derivation, gold: Derivation) -> tuple[int, int, int]:
    """Matched, proposed and gold brackets. As in evalb, PRT equals ADVP and repeats count."""
    ours, theirs = (
        Counter(("ADVP" if label == "PRT" else label, *span) for label, *span in spans_of(tree))
        for tree in (parsed, gold)
    )
    return (ours & theirs).total(), ours.total(), theirs.total()


def bracket_counts(
    model: str | Path, trees: list[Derivation], ks: list[int], fast_track: bool, n_jobs: int
) -> Iterator[np.ndarray]:
    """For each tree, (beams, 3) counts from parsing its tokens."""
    for part in Parallel(n_jobs, return_as="generator")(
        delayed(_parse_and_count)(model, trees[start : start + _TREES_PER_JOB], ks, fast_track)
        for start in range(0, len(trees), _TREES_PER_JOB)
    ):
        yield from part


def _parse_and_count(
    model: str | Path, trees: list[Derivation], ks: list[int], fast_track: bool
) -> np.ndarray:
    parser, counts = load_trained_model(model).parser(ks, fast_track), []
    for tree in trees:
        parser.step_tokens(tokens_of(tree))
        counts.append([count_brackets(parser.best_derivation(k, closed=True), tree) for k in ks])
        parser.end_sentence()
    return np.array(counts)


def perplexity(model: StoredModel, trees: list[Derivation]) -> tuple[float, int]:
    """Per word, over all actions and the sentence's end; and how many trees could be scored."""
    import torch

    from parsewave.models.batches import lay_out
    from parsewave.models.rnng import RNNG
    from parsewave.models.training import known_labels, total_loss_of

    kind, vocabulary = model.shape.kind, model.vocabulary
    if kind != "lstm":
        trees = known_labels(trees, vocabulary)
    network = RNNG(model.shape, vocabulary).eval()
    network.load_state_dict({name: torch.from_numpy(w) for name, w in model.weights.items()})
    loss = total_loss_of(network, [lay_out(tree, vocabulary, kind) for tree in trees], kind)
    shares = [vocabulary.lookup(token)[1] for tree in trees for token in tokens_of(tree)]
    return math.exp((loss - sum(shares)) / len(shares)), len(trees)
