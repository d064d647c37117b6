"""Example parses as each module's inputs and right answers, whole and cut short."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from random import Random

import numpy as np

from parsewave.models.parsec import modules
from parsewave.models.parsec.lexicon import Lexicon
from parsewave.models.parsec.modules import APART, JOINS, Module, Row
from parsewave.models.parsec.parses import (
    ALPHANUM,
    UNLABELLED,
    Parse,
    lexical_form,
    moves_of,
)
from parsewave.models.parsec.recombination import Recombiner
from parsewave.models.parsec.settings import ParsecSettings

NO_ANSWER = -1
_LEAST_SENTENCES = 6000
_SHARE_CUT_SHORT = 1 / 3
_LEAST_WORDS_PER_FEATURE = 5  # of spelling; rarer ones would only learn those words by heart

_form = lru_cache(maxsize=2**17)(lexical_form)


class Words:
    """Numbers the examples' words from 1, and their features. Word n + len(self) is n, unlisted."""

    def __init__(self, examples: list[Parse], others: list[Parse], lexicon: Lexicon) -> None:
        counts = Counter(_form(word) for parse in examples for word in parse.words)
        forms = [ALPHANUM, *counts, *(_form(word) for parse in others for word in parse.words)]
        self.numbers = {form: number for number, form in enumerate(dict.fromkeys(forms), 1)}
        self.counts = np.array([0, *(counts[form] for form in self.numbers)])
        """(1 + words,) occurrences in the examples."""
        listed = {form: lexicon.features(form) for form in self.numbers}
        unlisted = {form: lexicon.features_if_unlisted(form) for form in self.numbers}
        unlisted[ALPHANUM] = listed[ALPHANUM]
        uses = Counter(name for f in [ALPHANUM, *counts] for name in {*listed[f], *unlisted[f]})
        self.features = sorted(
            name for name, n in uses.items() if ":" not in name or n >= _LEAST_WORDS_PER_FEATURE
        )
        index = {name: number for number, name in enumerate(self.features)}
        rows = [[], *listed.values(), *unlisted.values()]
        self.table = np.full((len(rows), max(map(len, rows))), -1)
        """(1 + 2 * words, most features) each word's features, padded with -1."""
        for number, names in enumerate(rows):
            known = [index[name] for name in names if name in index]
            self.table[number, : len(known)] = known

    def __len__(self) -> int:
        return len(self.numbers)

    def of(self, words: list[str]) -> list[int]:
        return [self.numbers[_form(word)] for word in words]


@dataclass(frozen=True)
class Lessons:
    """Sequences laid end to end."""

    rows: np.ndarray
    """(items, slots + flags)"""
    answers: np.ndarray
    """(items, 2) the number of the item's label and of its block's role, or NO_ANSWER."""
    lengths: np.ndarray
    """(sequences,)"""

    def batches(self, n_items: int, order: np.ndarray) -> Iterator["Lessons"]:
        """The sequences in this order, about `n_items` items at a time."""
        lengths, starts = self.lengths[order], (np.cumsum(self.lengths) - self.lengths)[order]
        batch_of = (np.cumsum(lengths) - lengths) // n_items
        for batch in np.split(np.arange(len(order)), np.flatnonzero(np.diff(batch_of)) + 1):
            sizes = lengths[batch]
            items = np.repeat(starts[batch] - np.cumsum(sizes) + sizes, sizes)
            items += np.arange(len(items))
            yield Lessons(self.rows[items], self.answers[items], sizes)


def practice(
    examples: list[Parse], lexicon: Lexicon, settings: ParsecSettings
) -> list[tuple[Parse, bool]]:
    """Sentences to learn from, each with whether it is finished. Few examples are used again."""
    random = Random(settings.seed)
    again = examples * (_LEAST_SENTENCES // len(examples))
    if again and settings.recombine:
        recombiner = Recombiner(examples, lexicon, random)
        again = list(map(recombiner.variant, again))
    whole = examples + again
    cut = random.sample(whole, round(_SHARE_CUT_SHORT * len(whole)))
    beginnings = [parse.beginning(random.randint(1, len(parse.words))) for parse in cut]
    return [(parse, True) for parse in whole] + [(parse, False) for parse in beginnings]


Labelled = tuple[list[Row], list[str], list[str]]
"""Items, their labels, and the roles of their blocks."""


def sequences_of(
    module: Module, parse: Parse, finished: bool, words: Words, head_copy: bool
) -> list[Labelled]:
    if module is modules.PREP:
        labels = []
        for block in parse.blocks:
            inside = {index for start, end in block.runs for index in range(start + 1, end)}
            labels += [JOINS if index in inside else APART for index in range(len(block.words))]
        rows = modules.word_rows(words.of(parse.words), finished)
        return [(rows, labels, [UNLABELLED] * len(rows))]

    blocks = [words.of(block.prepared()) for block in parse.blocks]
    roles = [block.role for block in parse.blocks]
    if module is modules.PHRASE:
        rows = modules.word_rows([word for block in blocks for word in block], finished)
        labels = [JOINS if index else APART for block in blocks for index in range(len(block))]
        return [(rows, labels, [r for r, block in zip(roles, blocks, strict=True) for _ in block])]

    rows = modules.block_rows(blocks, finished, head_copy)
    clauses = [block.clause for block in parse.blocks]
    if module is modules.CLAUSE:
        return [(rows, moves_of(clauses), roles)]

    rows, members = modules.with_clauses(rows, clauses), modules.by_clause(clauses)
    if module is modules.ROLES:
        return [
            ([rows[i] for i in clause], [roles[i] for i in clause], [UNLABELLED] * len(clause))
            for clause in members
        ]
    # A clause's relation is decided at its first block, and so is the sentence's mood.
    labels = [UNLABELLED] * len(rows)
    if module is modules.MOOD:
        labels[0] = parse.mood
    else:
        for clause, relation in zip(members, parse.relations, strict=True):
            labels[clause[0]] = relation
    return [(rows, labels, roles)]


def labels_in(lists: Iterable[list[str]]) -> list[str]:
    """The commonest first."""
    counts = Counter(label for labels in lists for label in labels if label != UNLABELLED)
    return [label for label, _ in counts.most_common()]


def lessons_from(sequences: list[Labelled], labels: list[str], roles: list[str]) -> Lessons:
    """Sequences that give no label are left out."""
    label_of, role_of = ({name: n for n, name in enumerate(names)} for names in (labels, roles))
    kept = [sequence for sequence in sequences if not label_of.keys().isdisjoint(sequence[1])]
    answers = [
        (label_of.get(label, NO_ANSWER), role_of.get(role, NO_ANSWER))
        for _, given, its_roles in kept
        for label, role in zip(given, its_roles, strict=True)
    ]
    return Lessons(
        np.array([row for rows, _, _ in kept for row in rows], np.int32),
        np.array(answers, np.int64),
        np.array([len(rows) for rows, _, _ in kept], np.int64),
    )
