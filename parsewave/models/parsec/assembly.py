"""The trained modules joined into one parser. Networks decide; this code carries it out."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from parsewave.models.parsec import modules, network
from parsewave.models.parsec.intonation import contour, rise_score
from parsewave.models.parsec.lexicon import FILLER
from parsewave.models.parsec.modules import APART, MODULES, UNIT_TYPES, WHOLE, Row
from parsewave.models.parsec.parses import (
    ALPHANUM,
    QUESTION,
    Block,
    Parse,
    clauses_of,
    lexical_form,
)
from parsewave.models.parsec.stored import StoredParsec

_LONGEST_REPEAT = 3
_SHARE_OF_PRIOR = 0.75  # all of it would unmake the less usual wordings of a question
_wiring = lru_cache(maxsize=256)(network.Wiring.of)


@dataclass(frozen=True)
class Decisions:
    labels: list[str]
    probabilities: np.ndarray
    """(items, labels)"""


@dataclass(frozen=True)
class Analysis:
    """What the lower four modules make of the tokens so far."""

    tokens: list[str]
    vectors: np.ndarray
    """(2 + words, width) of no word, of ALPHANUM, and of each word that is attended to."""
    units: list[list[int]]
    """The tokens behind each word of Prep's output."""
    starts: list[int]
    """The first unit of each block."""
    clauses: list[int]
    rows: list[Row]
    decisions: dict[str, Decisions]


class Assembly:
    def __init__(self, stored: StoredParsec) -> None:
        self.stored = stored
        self._feature_numbers = {name: number for number, name in enumerate(stored.features)}
        tables = [module.weights["features"] for module in stored.modules.values()]
        edges = pairwise(np.cumsum([0, *(table.shape[1] for table in tables)]))
        self._columns = {n: slice(*edge) for n, edge in zip(stored.modules, edges, strict=True)}
        self._features = np.concatenate(tables, axis=1)
        self._nothing = np.zeros(self._features.shape[1], np.float32)
        self._vector = lru_cache(maxsize=2**14)(self._vector_of)

    def analyse(self, tokens: list[str], forms: list[str], finished: bool) -> Analysis:
        attended = self._attended(forms)
        vectors = np.stack(
            [self._nothing, self._vector(ALPHANUM), *(self._vector(forms[i]) for i in attended)]
        )
        words = list(range(2, len(vectors)))
        prep = self._decide("prep", [modules.word_rows(words, finished)], vectors)
        runs = list(pairwise([*_firsts(prep.labels), len(words)]))
        prepared = [words[start] if end == start + 1 else 1 for start, end in runs]

        phrase = self._decide("phrase", [modules.word_rows(prepared, finished)], vectors)
        starts = _firsts(phrase.labels)
        blocks = [prepared[start:end] for start, end in pairwise([*starts, len(prepared)])]

        rows = modules.block_rows(blocks, finished, self.stored.settings.head_copy)
        clause = self._decide("clause", [rows], vectors)
        clauses = clauses_of(clause.labels)

        rows, members = modules.with_clauses(rows, clauses), modules.by_clause(clauses)
        roles = self._decide("roles", [[rows[i] for i in its] for its in members], vectors)
        spoken = np.argsort([index for its in members for index in its])
        roles = Decisions([roles.labels[i] for i in spoken], roles.probabilities[spoken])

        units = [attended[start:end] for start, end in runs]
        decisions = {"prep": prep, "phrase": phrase, "clause": clause, "roles": roles}
        return Analysis(tokens, vectors, units, starts, clauses, rows, decisions)

    def complete(self, analysis: Analysis, pitch: np.ndarray | None = None) -> tuple[Parse, float]:
        """The parse, and the log probability of all the decisions that led to it."""
        firsts = [members[0] for members in modules.by_clause(analysis.clauses)]
        relations, mood = (
            self._decide(name, [analysis.rows], analysis.vectors, at)
            for name, at in (("interclause", firsts), ("mood", [0]))
        )
        if pitch is not None:
            mood = self._with_pitch(mood, pitch)
        decisions = [*analysis.decisions.values(), relations, mood]
        certainty = sum(float(np.log(d.probabilities.max(axis=1)).sum()) for d in decisions)
        return Parse(mood.labels[0], relations.labels, _blocks(analysis)), certainty

    def parse(
        self, tokens: list[str], pitch: np.ndarray | None = None, *, finished: bool = True
    ) -> tuple[Parse, float]:
        return self.complete(self.analyse(tokens, list(map(lexical_form, tokens)), finished), pitch)

    def _with_pitch(self, mood: Decisions, pitch: np.ndarray) -> Decisions:
        """A rise makes a question. A fall leaves one if the words are clear about it."""
        module, heard = self.stored.modules["mood"], contour(pitch)
        if heard is None or QUESTION not in module.labels:
            return mood
        # Pitch finds the questions that are not worded as such, so the words need not guess.
        scores = np.log(mood.probabilities + 1e-30) + _SHARE_OF_PRIOR * module.weights["prior"]
        question = module.labels.index(QUESTION)
        by_pitch = scores.max() + rise_score(self.stored.pitch_weights, heard)
        scores[0, question] = max(scores[0, question], by_pitch)
        return self._decisions("mood", scores)

    def _attended(self, forms: list[str]) -> list[int]:
        """The tokens but for fillers and immediate repeats, which join the block before them."""
        if not self.stored.settings.skip_disfluencies:
            return list(range(len(forms)))
        kept: list[int] = []
        said: list[str] = []
        for index, form in enumerate(forms):
            if FILLER not in self.stored.lexicon.entries.get(form, ()):
                kept.append(index)
                said.append(form)
                for size in range(1, _LONGEST_REPEAT + 1):
                    if said[-size:] == said[-2 * size : -size]:
                        del kept[-size:], said[-size:]
                        break
        return kept or [0]

    def _vector_of(self, form: str) -> np.ndarray:
        """(features' width,) what the word's features add up to, for each module in turn."""
        numbers = (self._feature_numbers.get(name) for name in self.stored.lexicon.features(form))
        return np.asarray(self._features[[n for n in numbers if n is not None]].sum(axis=0))

    def _decide(
        self,
        name: str,
        sequences: list[list[Row]],
        vectors: np.ndarray,
        at: list[int] | slice = slice(None),
    ) -> Decisions:
        module, n_slots = self.stored.modules[name], MODULES[name].n_slots
        rows = np.array([row for sequence in sequences for row in sequence])
        in_slots = vectors[rows[:, :n_slots], self._columns[name]].reshape(len(rows), -1)
        inputs = np.concatenate([in_slots, rows[:, n_slots:]], axis=1, dtype=np.float32)
        series, lengths = [UNIT_TYPES[kind] for kind in module.units], tuple(map(len, sequences))
        if series == [WHOLE]:
            scores = network.scores_without_sharing(module.weights, series, inputs, lengths)
        else:
            states = network.final_states(module.weights, series, inputs, _wiring(lengths))
            scores = network.label_scores(module.weights, states)
        return self._decisions(name, scores[at])

    def _decisions(self, name: str, scores: np.ndarray) -> Decisions:
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        labels = self.stored.modules[name].labels
        chosen = [labels[index] for index in scores.argmax(axis=1).tolist()]
        return Decisions(chosen, odds / odds.sum(axis=1, keepdims=True))


def _firsts(labels: list[str]) -> list[int]:
    return [index for index, label in enumerate(labels) if label == APART or not index]


def _blocks(analysis: Analysis) -> list[Block]:
    units, blocks = analysis.units, []
    edges = [0, *(units[start][0] for start in analysis.starts[1:]), len(analysis.tokens)]
    for n, (start, end) in enumerate(pairwise([*analysis.starts, len(units)])):
        first = edges[n]
        runs = [(unit[0] - first, unit[-1] + 1 - first) for unit in units[start:end] if unit[1:]]
        role, words = analysis.decisions["roles"].labels[n], analysis.tokens[first : edges[n + 1]]
        blocks.append(Block(role, words, analysis.clauses[n], runs))
    return blocks
