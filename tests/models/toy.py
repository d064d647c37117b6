"""A small grammar with attachment ambiguity and agreement, and random models."""

import random

import torch

from parsewave.models.architecture import Architecture
from parsewave.models.derivation import OPEN, REDUCE, SHIFT, Step
from parsewave.models.language_model import TrainedModel
from parsewave.models.rnng import RNNG
from parsewave.models.store import StoredModel
from parsewave.models.vocabulary import Vocabulary

NOUNS, VERBS = ["cat", "dog", "bird", "fox"], ["saw", "chased", "heard"]


def treebank_text(n_trees, seed=0):
    choose = random.Random(seed)

    def noun_phrase(depth):
        plain = f"(NP (DT the) (NN {choose.choice(NOUNS)}))"
        if depth < 2 and choose.random() < 0.3:
            return f"(NP {plain} (PP (IN near) {noun_phrase(depth + 1)}))"
        return plain

    return "".join(
        f"(ROOT (S {noun_phrase(0)} (VP (VBD {choose.choice(VERBS)}) {noun_phrase(0)}) (. .)))\n"
        for _ in range(n_trees)
    )


def random_model(kind, width=12, layers=2, seed=0, spread=0.5):
    torch.manual_seed(seed)
    labels = [] if kind == "lstm" else ["NP", "PP", "S", "VP"]
    vocabulary = Vocabulary("en", labels, ["<unk>", "the", "near", *NOUNS, *VERBS], [1, 2, 4, 3])
    shape = Architecture(kind, width, layers, True)
    weights = {
        name: (spread * torch.randn_like(weight)).numpy()
        for name, weight in RNNG(shape, vocabulary).state_dict().items()
    }
    return StoredModel(shape, vocabulary, weights)


def parser_of(stored, k, fast_track=True):
    return TrainedModel("toy", stored).parser(k, fast_track)


def derivation(text):
    """From a tree written as "(S (NP a b ) c )"."""
    return [
        Step(OPEN, part[1:])
        if part[0] == "("
        else Step(REDUCE)
        if part == ")"
        else Step(SHIFT, part)
        for part in text.split()
    ]
