"""The tokens that a model tells apart, their classes, and what it does with any other word."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from parsewave.models.derivation import OPEN, SHIFT, Derivation
from parsewave.speech.lexicon import RAREST_FREQUENCY, listed_frequencies, word_frequency

UNKNOWN = "<unk>"
MAX_CLASS_SIZE = 64
_LONGEST_SUFFIX = 4
_MIN_WORDS_PER_SUFFIX = 40
_MIN_WORDS_PER_TAG = 10


@dataclass
class Vocabulary:
    """Tokens in class order. A token in angle brackets stands in for many words.

    A closed vocabulary has one stand-in, and gives every rare word its whole probability. An
    open one has a stand-in per part of speech (for rare words) and per ending (for unseen
    ones), and shares each one's probability among its words by their frequency in the language.
    """

    language: str
    labels: list[str]
    tokens: list[str]
    class_sizes: list[int]
    rare_words: dict[str, str] = field(default_factory=dict)
    """Word to stand-in, for words too rare in training to have a token of their own."""
    stand_in_frequency: dict[str, float] = field(default_factory=dict)
    """Summed frequency of the words behind each stand-in; empty in a closed vocabulary."""

    @property
    def is_open(self) -> bool:
        return bool(self.stand_in_frequency)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    @cached_property
    def class_starts(self) -> np.ndarray:
        """(classes + 1,) first token of each class."""
        return np.cumsum([0, *self.class_sizes])

    @cached_property
    def class_of(self) -> np.ndarray:
        """(tokens,) class of each token."""
        return np.repeat(np.arange(len(self.class_sizes)), self.class_sizes)

    def token_for(self, word: str) -> str:
        if word in self.ids:
            return word
        return self.rare_words.get(word) or self.token_by_spelling(word)

    def token_by_spelling(self, word: str) -> str:
        return next((name for name in _spelling_classes(word) if name in self.ids), UNKNOWN)

    def lookup(self, word: str) -> tuple[int, float]:
        """The word's token, and the log probability of the word given that token."""
        token = self.token_for(word)
        if token not in self.stand_in_frequency:
            return self.ids[token], 0.0
        share = word_frequency(word, self.language) / self.stand_in_frequency[token]
        return self.ids[token], math.log(min(share, 1.0))


def build_vocabulary(
    trees: list[Derivation], language: str, min_count: int, *, is_open: bool
) -> Vocabulary:
    """Classes are parts of speech, cut by frequency, so rare words inherit their syntax."""
    tags: dict[str, Counter[str]] = defaultdict(Counter)
    for step in (step for tree in trees for step in tree if step.kind == SHIFT):
        tags[step.text][step.tag] += 1
    usual_tag = {word: counts.most_common(1)[0][0] for word, counts in tags.items()}
    rare = [word for word, counts in tags.items() if counts.total() < min_count]

    by_tag: dict[str, list[str]] = defaultdict(list)
    for word in sorted(tags.keys() - set(rare), key=lambda word: (-tags[word].total(), word)):
        by_tag[usual_tag[word]].append(word)
    stand_ins, rare_words = [UNKNOWN], {}
    if is_open:
        n_words = Counter(usual_tag[word] for word in rare)
        rare_words = {
            word: f"<rare {usual_tag[word]}>"
            for word in rare
            if n_words[usual_tag[word]] >= _MIN_WORDS_PER_TAG
        }
        stand_ins += sorted(set(rare_words.values())) + _common_spellings(rare)

    classes = [
        group[start : start + MAX_CLASS_SIZE]
        for group in [stand_ins, *(by_tag[tag] for tag in sorted(by_tag))]
        for start in range(0, len(group), MAX_CLASS_SIZE)
    ]
    vocabulary = Vocabulary(
        language=language,
        labels=sorted({step.text for tree in trees for step in tree if step.kind == OPEN}),
        tokens=[token for members in classes for token in members],
        class_sizes=[len(members) for members in classes],
        rare_words=rare_words,
    )
    if is_open:
        totals = dict.fromkeys(stand_ins, RAREST_FREQUENCY)
        frequencies = {word: word_frequency(word, language) for word in rare}
        for word, frequency in (listed_frequencies(language) | frequencies).items():
            if (token := vocabulary.token_for(word)) in totals:
                totals[token] += frequency
        vocabulary.stand_in_frequency = totals
    return vocabulary


def _spelling_classes(word: str) -> list[str]:
    """Stand-ins that the word's spelling would allow, the most specific first."""
    if word[:1].isdigit():
        return ["<unk number>"]
    longest = min(_LONGEST_SUFFIX, len(word) - 2)
    return [f"<unk -{word[-length:]}>" for length in range(longest, 0, -1)]


def _common_spellings(words: list[str]) -> list[str]:
    """Endings, longest first, that are shared by enough words not taken by a longer ending."""
    chosen: set[str] = set()
    remaining = [_spelling_classes(word) for word in words]
    for length in range(_LONGEST_SUFFIX, 0, -1):
        counts = Counter(names[-length] for names in remaining if len(names) >= length)
        chosen |= {name for name, count in counts.items() if count >= _MIN_WORDS_PER_SUFFIX}
        remaining = [names for names in remaining if chosen.isdisjoint(names)]
    return sorted(chosen)
