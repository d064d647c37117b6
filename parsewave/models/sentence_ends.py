"""Where sentences end in speech that has no script."""

import math
from dataclasses import replace

from parsewave.models.language_model import load_trained_model, require_language
from parsewave.speech.words import LONGEST_UNMARKED_SENTENCE, Word, pause_between

_K = 50
_LONGEST_TELLING_PAUSE_SECONDS = 1.0
# A logistic regression for `rnng`, from `python -m benchmarks.speech sentences`.
_INTERCEPT, _PER_SECOND, _PER_NAT = -4.5, 6.6, 0.32


class SentenceEnds:
    """Decides each word's `starts_sentence`, where it is open, without any later word."""

    def __init__(self, model: str, language: str) -> None:
        loaded = load_trained_model(model)
        require_language(loaded, language)
        self._surprisal = next(name for name in loaded.columns(_K) if name.endswith("surprisal"))
        self._going_on, self._afresh = loaded.parser(_K), loaded.parser(_K)
        self._previous: Word | None = None
        self._length = 0
        self._read("they saw it")  # compiles now, not during the first word

    def step(self, word: Word) -> Word:
        pause, log_odds = self.evidence(word)
        starts = word.starts_sentence
        if self._previous is None:
            starts = True
        elif starts is None:
            starts = (
                _INTERCEPT + _PER_SECOND * pause + _PER_NAT * log_odds > 0
                or word.segment != self._previous.segment
                or self._length >= LONGEST_UNMARKED_SENTENCE
            )
        return self.settle(word, starts)

    def evidence(self, word: Word) -> tuple[float, float]:
        """Reads the word: the seconds before it, and the parser's log odds that it starts anew."""
        pause = pause_between(self._previous, word) if self._previous else math.nan
        pause = min(pause, _LONGEST_TELLING_PAUSE_SECONDS) if pause > 0 else 0.0
        return pause, self._read(f"{word.lead} {word.reading}")

    def settle(self, word: Word, starts: bool) -> Word:
        if starts:
            self._going_on, self._afresh, self._length = self._afresh, self._going_on, 0
        self._previous, self._length = word, self._length + 1
        return replace(word, starts_sentence=starts)

    def _read(self, text: str) -> float:
        """log P(end) P(text | a new sentence) / P(text | the sentence so far)"""
        log_end = math.log(self._going_on.end_probability() + 1e-9)
        self._afresh.end_sentence()
        going_on, afresh = (p.step(text)[self._surprisal] for p in (self._going_on, self._afresh))
        return log_end + going_on - afresh
