"""Follows a reader through a script, and decides when each word's time is final."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from parsewave.speech.blocks import FRAME, FRAMES_PER_SECOND
from parsewave.speech.decoder import Heard, ScriptDecoder
from parsewave.speech.locator import Locator
from parsewave.speech.words import Word

_SETTLED_FRAMES = 60
_PAUSE_FRAMES = 10
_WORDS_BEHIND, _WORDS_AHEAD = 15, 60
_RESTART_WORDS = 30
_RESTART_FRAMES = 2000
_LOST_FRAMES = 300
_KEPT_FRAMES = 800
_WORDS_TO_REJOIN, _WORDS_TO_JUMP_FAR = 4, 8


class Aligner:
    """Gives every word of the script once, in order. One that was not heard has no onset."""

    def __init__(self, script: Sequence[Word]) -> None:
        texts = [word.text for word in script]
        self._script, self._decoder = script, ScriptDecoder(texts)
        self._locator = Locator(texts, self._decoder.say)
        self._audio = bytearray()  # what is being decoded, in 16 bits
        self._first_frame = self._now = self._located_at = 0
        self._last = Heard(-1, 0, 0)
        self._guess: int | None = None
        self._restart()

    def step(self, block: np.ndarray) -> list[Word]:
        if self._next == len(self._script):
            return []
        pcm = self._decoder.pcm(block)
        self._audio += pcm
        self._now += len(block) // FRAME
        self._decoder.hear(pcm)
        path = self._decoder.path()
        words = self._commit(path, self._now - _SETTLED_FRAMES)
        is_long = self._now - self._first_frame >= _RESTART_FRAMES
        if self._has_new_guess(path) or is_long or self._next >= self._restart_place:
            self._restart()
        return words

    def finish(self) -> list[Word]:
        words = self._commit(self._decoder.path(), self._now)
        return words + self._unheard_before(len(self._script))

    @property
    def _next(self) -> int:
        return self._last.place + 1

    def _commit(self, path: list[Heard], settled_frame: int) -> list[Word]:
        words = []
        for position, heard in enumerate(path):
            if heard.end > settled_frame:
                break
            is_new = heard.place >= self._next and heard.start >= self._last.start + bool(
                self._next
            )
            if is_new and self._is_sure(path, position):
                words += self._unheard_before(heard.place)
                words.append(timed(self._script[heard.place], heard))
                self._last, self._guess = heard, None
        return words

    def _is_sure(self, path: list[Heard], position: int) -> bool:
        """A word or two can match by chance, so leaving the expected order takes a run of them."""
        place, run = path[position].place, 1
        while position + run < len(path) and path[position + run].place == place + run:
            run += 1
        n_skipped, n_left = place - self._next, len(self._script) - place
        if n_skipped:
            needed = _WORDS_TO_REJOIN if n_skipped <= _WORDS_AHEAD else _WORDS_TO_JUMP_FAR
            if run >= needed:
                # The reader may be repeating the same words from earlier on.
                return run >= 3 * needed or self._locator.occurs_once(place, place + run)
            return run == n_left >= n_skipped
        before = path[position - 1] if position else None
        if before is None or before.place == place - 1:
            joined = before is not None and path[position].start - before.end < _PAUSE_FRAMES
            return joined or run > 1 or position + 1 == len(path)
        return run >= min(_WORDS_TO_REJOIN, n_left)

    def _unheard_before(self, end: int) -> list[Word]:
        return [timed(word, None) for word in self._script[self._next : end]]

    def _has_new_guess(self, path: list[Heard]) -> bool:
        """While speech goes on and no word becomes final, look for it in the whole script."""
        since = max(self._last.end, self._located_at)
        unexplained = [heard for heard in path if heard.end > since + _PAUSE_FRAMES]
        if not unexplained or self._now - max(since, unexplained[0].start) < _LOST_FRAMES:
            return False
        self._located_at = self._now
        recent = bytes(self._audio[-2 * FRAME * _LOST_FRAMES :])
        guess = self._locator.locate(recent, self._next)
        if guess is None or {guess - 1, min(guess + 15, len(self._script) - 1)} <= self._places:
            return False
        self._guess = guess
        return True

    def _restart(self) -> None:
        """Decode afresh from the last word, so that the cost per second stays flat."""
        first_frame = max(self._last.start, self._now - _KEPT_FRAMES, self._first_frame)
        del self._audio[: 2 * FRAME * (first_frame - self._first_frame)]
        self._first_frame, self._restart_place = first_frame, self._next + _RESTART_WORDS
        self._places = {*range(self._next - _WORDS_BEHIND, self._next + _WORDS_AHEAD)}
        if self._guess is not None:
            self._places |= {*range(self._guess - 30, self._guess + 30)}
        self._places = {place for place in self._places if 0 <= place < len(self._script)}
        first = self._next if first_frame > self._last.start else max(self._last.place, 0)
        self._decoder.start(sorted(self._places), first, first_frame)
        self._decoder.hear(bytes(self._audio))


def timed(word: Word, heard: Heard | None) -> Word:
    if heard is None:
        return replace(word, onset=math.nan, offset=math.nan)
    return replace(
        word, onset=heard.start / FRAMES_PER_SECOND, offset=heard.end / FRAMES_PER_SECOND
    )
