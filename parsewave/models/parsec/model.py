"""PARSEC as a language model: a parser that takes a word at a time and gives EEG predictors."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from parsewave.errors import InputError
from parsewave.models.parsec.assembly import Analysis, Assembly
from parsewave.models.parsec.modules import APART
from parsewave.models.parsec.notation import bracketed
from parsewave.models.parsec.parses import SAME, Parse, lexical_form, split_word
from parsewave.models.parsec.stored import StoredParsec, read_parsec
from parsewave.models.parser_settings import MAX_SENTENCE_TOKENS, sentence_too_long
from parsewave.models.store import find_model, model_hash
from parsewave.speech.text import split_words

PREDICTORS = ("phrase_boundary", "clause_boundary", "role_entropy", "revisions")
MAX_HYPOTHESES = 100
# In nats, against the parse's log probability.
_COST_PER_LOG_RANK, _COST_PER_UNLISTED_WORD = 1.0, 3.0


def load_parsec(name: str | Path) -> "ParsecModel":
    return _cached_model(find_model(name).resolve(), model_hash(name))


@lru_cache(maxsize=4)
def _cached_model(folder: Path, fingerprint: str) -> "ParsecModel":
    return ParsecModel(folder.name, read_parsec(folder), fingerprint)


class ParsecModel:
    def __init__(self, name: str, stored: StoredParsec, fingerprint: str = "") -> None:
        self.name, self.fingerprint, self.stored = name, fingerprint, stored
        self.language: str | None = stored.lexicon.language
        self.assembly = Assembly(stored)

    def columns(self, k: int | Sequence[int] = 200) -> list[str]:
        """The names of the values that its parser gives for a word. It has no beam."""
        return [f"{self.name}_{predictor}" for predictor in PREDICTORS]

    def parser(self, k: int | Sequence[int] = 200, fast_track: bool = True) -> "ParsecParser":
        return ParsecParser(self)

    def tokens(self, sentence: str) -> list[str]:
        language = self.stored.lexicon.language
        tokens = [t for word in split_words(sentence) for t in split_word(word.reading, language)]
        if len(tokens) > MAX_SENTENCE_TOKENS:
            raise sentence_too_long(tokens)
        return tokens

    def parse(self, sentence: str, pitch: np.ndarray | None = None) -> Parse:
        """Of a whole sentence, with its pitch, as `ParsecParser.hear` takes it, if it was heard."""
        return self.choose([sentence], pitch)[1]

    def choose(
        self, hypotheses: Sequence[str], pitch: np.ndarray | None = None
    ) -> tuple[int, Parse]:
        """The index and parse of the likeliest of a recogniser's hypotheses, given best first."""
        if len(hypotheses) > MAX_HYPOTHESES:
            raise InputError(f"Give at most {MAX_HYPOTHESES} hypotheses, not {len(hypotheses)}.")
        pitch = None if pitch is None else _checked_pitch(pitch)
        scored = []
        for index, tokens in enumerate(map(self.tokens, hypotheses)):
            if tokens:
                parse, certainty = self.assembly.parse(tokens, pitch)
                unlisted = sum(lexical_form(t) not in self.stored.lexicon.entries for t in tokens)
                cost = _COST_PER_LOG_RANK * np.log1p(index) + _COST_PER_UNLISTED_WORD * unlisted
                scored.append((certainty - cost, index, parse))
        if not scored:
            raise InputError("There is no word to parse.")
        return max(scored, key=lambda choice: choice[0])[1:]


class ParsecParser:
    def __init__(self, model: ParsecModel) -> None:
        self._model, self._columns = model, model.columns()
        labels = {name: module.labels for name, module in model.stored.modules.items()}
        self._apart, self._same = labels["phrase"].index(APART), labels["clause"].index(SAME)
        self.end_sentence()

    def end_sentence(self) -> None:
        """The next word starts a new sentence."""
        self._tokens: list[str] = []
        self._forms: list[str] = []
        self._pitch: list[np.ndarray] = []
        self._analysis: Analysis | None = None
        self._blocks: dict[int, tuple[str, str]] = {}

    def step(self, word: str) -> dict[str, float]:
        """The word's predictors, by column name. They depend on neither what follows nor pitch."""
        if not (tokens := split_word(word, self._model.stored.lexicon.language)):
            raise InputError(f"'{word}' has no letter or digit in it, so it cannot be parsed.")
        first = len(self._tokens)
        if first + len(tokens) > MAX_SENTENCE_TOKENS:
            raise sentence_too_long(self._tokens + tokens)
        self._tokens = self._tokens + tokens
        self._forms += map(lexical_form, tokens)
        analysis = self._model.assembly.analyse(self._tokens, self._forms, finished=False)
        before, self._analysis, self._blocks = self._blocks, analysis, _block_decisions(analysis)
        revised = {start for start, _ in before.items() ^ self._blocks.items() if start < first}
        roles = analysis.decisions["roles"].probabilities[-1].astype(float)
        entropy = -roles[roles > 0] @ np.log(roles[roles > 0])
        values = *self._boundaries(analysis, first), abs(entropy), len(revised)
        return dict(zip(self._columns, map(float, values), strict=True))

    def hear(self, pitch: np.ndarray) -> None:
        """More of this sentence's (frames, 2) from a `PitchTracker`: Hz and dB, every 16 ms."""
        self._pitch.append(_checked_pitch(pitch))

    def best_parse(self, *, closed: bool = False) -> Parse:
        """The parse so far or, with `closed`, the parse if the sentence ends here."""
        if self._analysis is None:
            raise InputError("There is no parse before a sentence's first word.")
        assembly, pitch = self._model.assembly, np.concatenate([np.empty((0, 2)), *self._pitch])
        analysis = assembly.analyse(self._tokens, self._forms, True) if closed else self._analysis
        return assembly.complete(analysis, pitch)[0]

    def describe(self, *, closed: bool = False) -> str:
        """`best_parse` in bracket notation; empty before a sentence's first word."""
        return bracketed(self.best_parse(closed=closed)) if self._tokens else ""

    def _boundaries(self, analysis: Analysis, first: int) -> tuple[float, float]:
        """The probabilities that a block begins from token `first` on, and in another clause."""
        if not first:
            return 1, 1
        phrase, clause = (analysis.decisions[name].probabilities for name in ("phrase", "clause"))
        new = [n for n, unit in enumerate(analysis.units) if n and unit[0] >= first]
        changes = [
            phrase[start, self._apart] * (1 - clause[block, self._same])
            for block, start in enumerate(analysis.starts)
            if start in new
        ]
        return max(phrase[new, self._apart], default=0), max(changes, default=0)


def _block_decisions(analysis: Analysis) -> dict[int, tuple[str, str]]:
    """Each block's clause move and role, by its first token."""
    moves = [SAME, *analysis.decisions["clause"].labels[1:]]
    labels = zip(moves, analysis.decisions["roles"].labels, strict=True)
    return {analysis.units[s][0]: pair for s, pair in zip(analysis.starts, labels, strict=True)}


def _checked_pitch(pitch: np.ndarray) -> np.ndarray:
    if (frames := np.array(pitch, float)).shape[1:] != (2,):
        raise InputError(f"Pitch must have the shape (frames, 2), not {frames.shape}.")
    return frames
