"""Words that another program announces one by one, as markers."""

from dataclasses import replace

from parsewave.speech.text import sentence_starts
from parsewave.speech.tokens import is_spoken, normalise, strip_punctuation, tokenise
from parsewave.speech.words import LONGEST_UNMARKED_SENTENCE, Word

_LONGEST_WORD, _MOST_TOKENS = 100, 8
_WORDS_PASSED_UNSEEN = 2


def is_word(marker: str) -> bool:
    """Anything longer is a message."""
    text = strip_punctuation(marker.strip())
    return len(text) <= _LONGEST_WORD and 0 < len(tokenise(text, "en")) <= _MOST_TOKENS


class MarkedWords:
    """Sentences come from the script, else from the markers' punctuation, else from pauses."""

    def __init__(self, script: list[Word]) -> None:
        self._script, self._keys = script, [normalise(word.text) for word in script]
        self._next = self._length = 0
        self._previous = ""
        self._is_punctuated = False

    def step(self, marker: str) -> tuple[Word, int | None] | None:
        """The word and its place in the script; None if the marker is no word."""
        marker = marker.strip()
        if not is_word(marker):
            self._previous += marker[:_LONGEST_WORD] * (not any(map(is_spoken, marker)))
            return None
        text, previous, self._previous = strip_punctuation(marker), self._previous, marker
        word, place = Word(text, text), self._place_of(normalise(text), previous)
        if place is not None:
            passed, self._next = self._script[self._next : place], place + 1
            word = replace(self._script[place], text=text)
            if any(skipped.starts_sentence for skipped in passed):
                word = replace(word, starts_sentence=True)
        elif any(map(is_spoken, previous)):
            starts = sentence_starts([previous, marker])[1]
            self._is_punctuated |= starts
            if self._is_punctuated or self._script:
                is_long = self._length >= LONGEST_UNMARKED_SENTENCE
                word = replace(word, starts_sentence=starts or is_long)
        self._length = 1 if word.starts_sentence else self._length + 1
        return word, place

    def _place_of(self, key: str, previous: str) -> int | None:
        """One word may match by chance, so a longer skip needs two in a row."""
        near = self._keys[self._next : self._next + 1 + _WORDS_PASSED_UNSEEN]
        if key in near:
            return self._next + near.index(key)
        pair = [normalise(strip_punctuation(previous)), key]
        later = range(self._next + 1, len(self._keys))
        return next((index for index in later if self._keys[index - 1 : index + 1] == pair), None)
