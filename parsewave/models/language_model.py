"""Language models by name, each with a parser that takes one spoken word at a time."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from parsewave.errors import InputError
from parsewave.models.derivation import OPEN, SHIFT, Derivation, Step, bracketed
from parsewave.models.parser_settings import MAX_SENTENCE_TOKENS, checked_beams, sentence_too_long
from parsewave.models.search import BeamSearch
from parsewave.models.stacks import PackedNetwork
from parsewave.models.store import StoredModel, find_model, is_parsec, model_hash, read_model
from parsewave.speech.tokens import tokenise

if TYPE_CHECKING:
    from nltk.tree import Tree

HUGGING_FACE = "hf:"
METRICS = ("distance", "surprisal", "entropy", "entropy_delta")


class WordParser(Protocol):
    def step(self, word: str) -> dict[str, float]: ...
    def end_sentence(self) -> None: ...
    def describe(self) -> str:
        """The sentence so far in brackets; nothing from a model that does not parse."""


class LanguageModel(Protocol):
    name: str
    language: str | None
    """None if the model does not say."""

    @property
    def fingerprint(self) -> str: ...
    def columns(self, k: int | Sequence[int] = 200) -> list[str]: ...
    def parser(self, k: int | Sequence[int] = 200, fast_track: bool = True) -> WordParser: ...


def load_model(name: str | Path = "rnng") -> LanguageModel:
    """A bundled model, a folder that `parsewave train` wrote, or `hf:` and a Hugging Face name."""
    if str(name).startswith(HUGGING_FACE):
        from parsewave.models.hugging_face import load_causal_model

        return load_causal_model(str(name).removeprefix(HUGGING_FACE))
    if is_parsec(name):
        from parsewave.models.parsec.model import load_parsec

        return load_parsec(name)
    return load_trained_model(name)


def require_language(model: LanguageModel, language: str) -> None:
    if model.language not in (None, language):
        raise InputError(
            f"The model {model.name} is for language '{model.language}', "
            f"but the language is '{language}'."
        )


def load_trained_model(name: str | Path) -> "TrainedModel":
    return _cached_model(find_model(name).resolve(), model_hash(name))


@lru_cache(maxsize=8)
def _cached_model(folder: Path, fingerprint: str) -> "TrainedModel":
    return TrainedModel(folder.name, read_model(folder), fingerprint)


class TrainedModel:
    """An RNNG, an RNNG without composition, or an LSTM."""

    def __init__(self, name: str, stored: StoredModel, fingerprint: str = "") -> None:
        self.name, self.fingerprint = name, fingerprint
        self.shape, self.vocabulary = stored.shape, stored.vocabulary
        self.language: str | None = stored.vocabulary.language
        self.network = PackedNetwork(stored)
        self.builds_trees = stored.shape.kind != "lstm"

    def columns(self, k: int | Sequence[int] = 200) -> list[str]:
        """The names of the values that its parser gives for a word."""
        beams = [f"k{size}_{metric}" for size in checked_beams(k) for metric in METRICS]
        names = beams if self.builds_trees else ["surprisal"]
        return [f"{self.name}_{name}" for name in names + ["unk"] * (not self.vocabulary.is_open)]

    def parser(self, k: int | Sequence[int] = 200, fast_track: bool = True) -> "Parser":
        """A parser with one action beam of size `k`, or several that share their work."""
        return Parser(self, checked_beams(k), fast_track)

    def tokenise(self, word: str) -> list[str]:
        return tokenise(word, self.vocabulary.language, split_hyphens=self.shape.split_hyphens)


class Parser:
    def __init__(self, model: TrainedModel, ks: list[int], fast_track: bool) -> None:
        self._model, self._ks = model, ks
        self._columns = model.columns(ks)
        self._search = BeamSearch(model.network, ks if model.builds_trees else [1], fast_track)
        self._tokens: list[str] = []
        self._entropy = np.zeros(len(ks) if model.builds_trees else 1)

    def step(self, word: str) -> dict[str, float]:
        """The word's metrics, by column name. They never depend on what follows it."""
        if not (tokens := self._model.tokenise(word)):
            raise InputError(f"'{word}' has no letter or digit in it, so it cannot be parsed.")
        return self.step_tokens(tokens)

    def step_tokens(self, tokens: Iterable[str]) -> dict[str, float]:
        """Distance and surprisal are summed over a word's tokens; entropy is the last one's."""
        tokens, vocabulary = list(tokens), self._model.vocabulary
        if len(self._tokens) + len(tokens) > MAX_SENTENCE_TOKENS:
            raise sentence_too_long(self._tokens + tokens)
        self._tokens += tokens
        steps = [self._search.step(*vocabulary.lookup(token)) for token in tokens]
        distance, surprisal, _ = np.sum(steps, axis=0)
        entropy = steps[-1].entropy
        change, self._entropy = entropy - self._entropy, entropy
        by_beam = np.column_stack([distance, surprisal, entropy, change])
        values = (by_beam.ravel() if self._model.builds_trees else surprisal).tolist()
        if not vocabulary.is_open:
            values.append(float(any(token not in vocabulary.ids for token in tokens)))
        return dict(zip(self._columns, values, strict=True))

    def end_sentence(self) -> None:
        """The next word starts a new sentence."""
        self._search.reset()
        self._tokens = []

    def end_probability(self) -> float:
        """The probability that the sentence ends here, by the largest beam."""
        return self._search.end_probability(int(np.argmax(self._ks)) * self._model.builds_trees)

    def describe(self) -> str:
        return (
            bracketed(self.best_derivation()) if self._model.builds_trees and self._tokens else ""
        )

    def best_tree(self, k: int | None = None, *, closed: bool = False) -> "Tree":
        """The most probable partial tree, or with `closed` the best if the sentence ends here."""
        from nltk.tree import Tree

        return Tree.fromstring(bracketed(self.best_derivation(k, closed=closed)))

    def best_derivation(self, k: int | None = None, *, closed: bool = False) -> Derivation:
        if not self._model.builds_trees:
            raise InputError(f"{self._model.name} is an LSTM, and builds no trees.")
        if not self._tokens:
            raise InputError("There is no tree before a sentence's first word.")
        if k is not None and k not in self._ks:
            raise InputError(f"This parser has no beam of size {k}; it has {self._ks}.")
        beam = self._ks.index(k or max(self._ks))
        actions = (self._search.best_closed_actions if closed else self._search.best_actions)(beam)
        tokens, labels = iter(self._tokens), self._model.vocabulary.labels
        return [
            Step(OPEN, labels[action - OPEN])
            if action >= OPEN
            else Step(action, next(tokens) if action == SHIFT else "")
            for action in actions
        ]
