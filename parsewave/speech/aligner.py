"""Follows a reader through a script, and decides when each word's time is final."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from parsewave.speech.blocks import FRAME, FRAMES_PER_SECOND
from parsewave.speech.decoder import Heard, ScriptDecoder
from parsewave.speech.locator import Locator
from parsewave.speech.silences import Silences
from parsewave.speech.words import Word

_SETTLED_FRAMES = 60  # after a word's end, before it is final
_PAUSE_FRAMES = 10
_WORDS_TO_BEGIN, _WORDS_TO_REJOIN = 3, 4
_JUMP_FRAMES, _FRAMES_PER_DOUBLING = 80, 25
_WORDS_BEHIND, _WORDS_AHEAD = 12, 60  # in the grammar
_RESTART_WORDS, _RESTART_FRAMES, _KEPT_FRAMES = 30, 2000, 650
_LOST_FRAMES, _NEW_VOICE_FRAMES, _LONG_SILENCE_FRAMES = 300, 80, 1000


class Aligner:
    """Gives every word of the script once, in order. One that was not heard has no onset."""

    def __init__(self, script: Sequence[Word]) -> None:
        texts = [word.text for word in script]
        self._script, self._decoder = script, ScriptDecoder(texts)
        self._locator = Locator(texts, self._decoder.say)
        self._silences = Silences()  # frames here count the audio that it lets through
        self._audio = bytearray()  # what is being decoded, in 16 bits
        self._first_frame = self._now = self._located_at = 0
        self._last = Heard(-1, -1, 0)
        self._guess: int | None = None
        self._restart()

    def step(self, block: np.ndarray) -> list[Word]:
        return [word for kept in self._silences.step(block) for word in self._hear(kept)]

    def finish(self) -> list[Word]:
        words = self._commit(self._decoder.path(), self._now)
        return words + self._unheard_before(len(self._script))

    def _hear(self, block: np.ndarray) -> list[Word]:
        if self._next == len(self._script):
            return []
        pcm = self._decoder.pcm(block)
        self._audio += pcm
        self._now += len(block) // FRAME
        self._decoder.hear(pcm)
        path = self._decoder.path()
        words = self._commit(path, self._now - _SETTLED_FRAMES)
        voice = self._search_if_lost(path)
        is_long = self._now - self._first_frame >= _RESTART_FRAMES
        if voice or is_long or self._next >= self._restart_place:
            self._restart(voice)
        return words

    @property
    def _next(self) -> int:
        return self._last.place + 1

    def _commit(self, path: list[Heard], settled_frame: int) -> list[Word]:
        words = []
        for position, heard in enumerate(path):
            if heard.end > settled_frame:
                break
            is_new = heard.place >= self._next and heard.start > self._last.start
            if is_new and self._is_sure(path, position):
                words += self._unheard_before(heard.place)
                frames = map(self._silences.true_frame, (heard.start, heard.end))
                words.append(timed(self._script[heard.place], Heard(heard.place, *frames)))
                self._last, self._guess = heard, None
        return words

    def _is_sure(self, path: list[Heard], position: int) -> bool:
        """A few words can match by chance, so any break in the reading takes a run of them."""
        first, end = path[position], position + 1
        while end < len(path) and path[end].place == path[end - 1].place + 1:
            end += 1
        run, n_left = path[position:end], len(self._script) - first.place
        if n_skipped := first.place - self._next:
            return self._is_a_jump(run, n_skipped) or len(run) == n_left >= n_skipped
        if not position:
            return len(run) >= min(_WORDS_TO_BEGIN, n_left)
        if (before := path[position - 1]).place != first.place - 1:
            return len(run) >= min(_WORDS_TO_REJOIN, n_left)
        # A lone word between a pause and a detour is likely the start of the detour.
        return len(run) > 1 or first.start - before.end < _PAUSE_FRAMES or end == len(path)

    def _is_a_jump(self, run: list[Heard], n_skipped: int) -> bool:
        """Skipped words cannot be taken back, so the more they are, the longer the run must be."""
        n_frames = sum(heard.end - heard.start for heard in run)
        needed = min(_JUMP_FRAMES + _FRAMES_PER_DOUBLING * math.log2(n_skipped), _LOST_FRAMES)
        if len(run) < _WORDS_TO_REJOIN or n_frames < needed:
            return False
        # Words that the script has twice may be the reader going back over the first.
        return len(run) >= _WORDS_BEHIND or self._locator.occurs_once(run[0].place, len(run))

    def _unheard_before(self, end: int) -> list[Word]:
        return [timed(word, None) for word in self._script[self._next : end]]

    def _search_if_lost(self, path: list[Heard]) -> str | None:
        """When speech goes by and no word becomes final, look for it in the whole script.

        Gives the voice to listen for, if it seems to be reading, or has only just begun: left to
        itself, the decoder takes ten seconds to get used to one.
        """
        since = max(self._last.end, self._located_at)
        start = next(
            (heard.start for heard in path if heard.end > since + _PAUSE_FRAMES), self._now
        )
        is_new = not self._located_at or start - since > _LONG_SILENCE_FRAMES
        n_frames = self._now - max(since, start)
        if n_frames < (_NEW_VOICE_FRAMES if is_new else _LOST_FRAMES):
            return None
        self._located_at = self._now
        guess, voice = self._locator.locate(self._audio[-2 * FRAME * n_frames :], self._next)
        self._guess = guess or self._guess
        return voice if guess or is_new else None

    def _restart(self, voice: str | None = None) -> None:
        """Decode afresh from the last word, so that the cost per second stays flat."""
        first_frame = max(self._last.start, self._now - _KEPT_FRAMES, self._first_frame)
        del self._audio[: 2 * FRAME * (first_frame - self._first_frame)]
        self._first_frame, self._restart_place = first_frame, self._next + _RESTART_WORDS
        places = {*range(self._next - _WORDS_BEHIND, self._next + _WORDS_AHEAD)}
        if self._guess:
            places |= {*range(self._guess - _RESTART_WORDS, self._guess + _RESTART_WORDS)}
        in_script = sorted(place for place in places if 0 <= place < len(self._script))
        first = self._last.place + (first_frame > self._last.start)
        self._decoder.start(in_script, first, first_frame, voice)
        self._decoder.hear(bytes(self._audio))


def timed(word: Word, heard: Heard | None) -> Word:
    start, end = (heard.start, heard.end) if heard else (math.nan, math.nan)
    return replace(word, onset=start / FRAMES_PER_SECOND, offset=end / FRAMES_PER_SECOND)
