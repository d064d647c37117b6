"""Where sentences end in speech that has no script."""

import math
from collections import deque
from dataclasses import replace
from statistics import fmean

from parsewave.models.language_model import load_trained_model, require_language
from parsewave.speech.words import LONGEST_UNMARKED_SENTENCE, Word, pause_between

_K = 50
_USUAL_WORD_SECONDS, _WORDS_THAT_SET_THE_PACE = 0.28, 50
_LONGEST_TELLING_PAUSE = 3.0
WEIGHTS = (-3.03, 2.44, 0.22)
"""The intercept, and the weights of `SentenceEnds.evidence`, from `benchmarks.sentence_ends`."""


class SentenceEnds:
    """Decides each word's `starts_sentence`, where it is open, without any later word."""

    def __init__(
        self, model: str, language: str, weights: tuple[float, float, float] = WEIGHTS
    ) -> None:
        loaded = load_trained_model(model)
        require_language(loaded, language)
        self._surprisal = next(name for name in loaded.columns(_K) if name.endswith("surprisal"))
        self._going_on, self._afresh = loaded.parser(_K), loaded.parser(_K)
        self._weights = weights
        self._durations = deque([_USUAL_WORD_SECONDS] * 10, _WORDS_THAT_SET_THE_PACE)
        self._previous: Word | None = None
        self._length = 0
        self._log_odds("they saw it")  # compiles now, not during the first word
        self.evidence = (0.0, 0.0)
        """The pause before the last word, in words' lengths, and the parser's log odds."""

    def step(self, word: Word) -> Word:
        self.evidence = self._pause_before(word), self._log_odds(f"{word.lead} {word.reading}")
        starts = word.starts_sentence
        if self._previous is None:
            starts = True
        elif starts is None:
            intercept, per_pause, per_nat = self._weights
            starts = (
                intercept + per_pause * self.evidence[0] + per_nat * self.evidence[1] > 0
                or word.segment != self._previous.segment
                or self._length >= LONGEST_UNMARKED_SENTENCE
            )
        if starts:
            self._going_on, self._afresh, self._length = self._afresh, self._going_on, 0
        if word.offset > word.onset:
            self._durations.append(word.offset - word.onset)
        self._previous, self._length = word, self._length + 1
        return replace(word, starts_sentence=starts)

    def _pause_before(self, word: Word) -> float:
        seconds = pause_between(self._previous, word) if self._previous else 0.0
        return min(seconds / fmean(self._durations), _LONGEST_TELLING_PAUSE) if seconds > 0 else 0.0

    def _log_odds(self, text: str) -> float:
        """Of P(the sentence ends) P(a new one begins with this) to P(it goes on with this)."""
        log_end = math.log(self._going_on.end_probability() + 1e-9)
        self._afresh.end_sentence()
        going_on, afresh = (p.step(text)[self._surprisal] for p in (self._going_on, self._afresh))
        return log_end + going_on - afresh
