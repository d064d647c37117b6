"""What kind of network a language model is, and how its input symbols are numbered."""

from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

Kind = Literal["rnng", "rnng_nocomp", "lstm"]
Labels = TypeVar("Labels", int, np.ndarray)

START = 0
"""The symbol at the bottom of every stack."""
INPUT_GAIN = 5.0
"""Embeddings are small enough to score tokens; as inputs they are scaled up by this."""


@dataclass(frozen=True)
class Architecture:
    """`rnng` composes a finished phrase into one stack entry, `rnng_nocomp` pushes a labelled
    closing bracket instead, and `lstm` has no phrases: its REDUCE ends the sentence."""

    kind: Kind
    width: int
    layers: int
    split_hyphens: bool
    """Whether "daisy-chain" was two tokens in training."""


def open_symbol(label: Labels) -> Labels:
    return 1 + 2 * label


def close_symbol(label: Labels) -> Labels:
    return 2 + 2 * label


def n_symbols(n_labels: int) -> int:
    return 1 + 2 * n_labels
