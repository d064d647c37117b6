"""A spoken word, and the processor that gives words their class, sentence and controls."""

import math
from dataclasses import dataclass, field, replace

from parsewave.errors import InputError
from parsewave.speech.lexicon import log_frequency, typical_log_frequency, word_class
from parsewave.speech.tokens import normalise

CONTROLS = ("sentence", "position", "log_freq", "log_freq_prev", "log_freq_next", "sound_power")
LONGEST_UNMARKED_SENTENCE = 100
"""In words, where pauses must show the ends of sentences."""

_SENTENCE_PAUSE_SECONDS = 0.5
_TYPICAL_WORD_SECONDS = 0.4


@dataclass(frozen=True)
class Word:
    text: str
    """As the user wrote it."""
    reading: str
    """What the language models read for it."""
    segment: str = ""
    onset: float = math.nan
    """Seconds from the start of its segment."""
    offset: float = math.nan
    starts_sentence: bool | None = None
    """For the parser. None leaves it to the pause before the word."""
    lead: str = ""
    """Words of the text that the table lacks; the parser reads them before this one."""
    word_class: str = ""
    values: dict[str, float] = field(default_factory=dict)
    """Controls and other predictors."""


class WordDescriber:
    """Fills in what a word does not already have. Takes the words of one run, in order."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._previous: Word | None = None
        self._parse_sentence = self._parse_position = self._position = 0

    def step(self, word: Word, following: Word | None) -> Word:
        previous, starts = self._previous, self._starts_sentence(word)
        self._parse_sentence += starts
        self._parse_position = 1 if starts else self._parse_position + 1
        sentence = word.values.get("sentence", self._parse_sentence)
        same_sentence = previous is not None and previous.values["sentence"] == sentence
        self._position = self._position + 1 if same_sentence else 1
        controls = {
            "parse_sentence": self._parse_sentence,
            "sentence": sentence,
            "position": self._position,
            "log_freq": self._log_frequency(word),
            "log_freq_prev": self._log_frequency(previous),
            "log_freq_next": self._log_frequency(following),
        }
        self._previous = replace(
            word,
            starts_sentence=starts,
            word_class=word.word_class or word_class(word.reading, self._language),
            values=controls | word.values,
        )
        return self._previous

    def _starts_sentence(self, word: Word) -> bool:
        if self._previous is None:
            return True
        if word.starts_sentence is not None:
            return word.starts_sentence
        return (
            word.segment != self._previous.segment
            or pause_between(self._previous, word) > _SENTENCE_PAUSE_SECONDS
            or self._parse_position >= LONGEST_UNMARKED_SENTENCE
        )

    def _log_frequency(self, word: Word | None) -> float:
        """A missing neighbour counts as a typical word, so it is no outlier in the fit."""
        if word is None:
            return typical_log_frequency(self._language)
        if "log_freq" in word.values:
            return word.values["log_freq"]
        return log_frequency(normalise(word.reading), self._language)


def pause_between(before: Word, word: Word) -> float:
    """In seconds; NaN if either has no onset."""
    has_end = not math.isnan(before.offset)
    return word.onset - (before.offset if has_end else before.onset + _TYPICAL_WORD_SECONDS)


def describe_words(words: list[Word], language: str) -> list[Word]:
    describer = WordDescriber(language)
    return list(map(describer.step, words, [*words[1:], None]))


def require_classes(words: list[Word], language: str) -> None:
    if unclassed := [word.text for word in words if not word.word_class]:
        raise InputError(
            f"'{unclassed[0]}' has no word class, and there is no list of function words for "
            f"language '{language}'. Give the table a word_class column."
        )


def with_metrics(word: Word, metrics: dict[str, float]) -> Word:
    """A column of the user's that has a metric's name is kept, as `table_` and that name."""
    kept = {f"table_{name}" if name in metrics else name: x for name, x in word.values.items()}
    return replace(word, values=kept | metrics)
