"""Word onsets from streaming audio and its script, with pocketsphinx.

The grammar is the next stretch of the script, plus a detour through a loop of single sounds
that may rejoin it anywhere. So speech that the script lacks is passed over, and words that are
not spoken are reported as such, where forced alignment would give them a wrong time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import soxr
from pocketsphinx import Decoder

from parsewave.errors import InputError
from parsewave.speech.pronunciation import pronunciations

_RATE, _FRAME = 16_000, 160  # the acoustic model's, in Hz and samples
_FRAMES_PER_SECOND = _RATE // _FRAME
_BLOCK_SECONDS = 0.2
_SETTLED_FRAMES = 150
_WINDOW_WORDS = 120
_RESTART_WORDS = 40
_RESTART_FRAMES = 2000
_WORDS_TO_REJOIN = 4
_DETOUR_PHONES = "AA AE AH ER IY UW EY OW N L R S Z SH F T K D B".split()
# A whole detour costs about the beam, so it takes little time while the script fits.
_BEAM, _WORD_BEAM = 1e-70, 1e-60
_LEAVE, _DETOUR_SOUND, _REJOIN = 1e-35, 1e-5, 1e-25
_MAX_LEAD_IN_SECONDS = 90


class Timing(NamedTuple):
    """Seconds from the start of the audio; NaN for a word that was not heard in it."""

    word: int
    onset: float
    offset: float


class WrongTranscript(InputError):
    """The message completes "The transcript does not match the audio: "."""


class _Heard(NamedTuple):
    word: int
    start: int
    end: int


class Aligner:
    """Gives every word of the script once, in order, about 1.5 s after it ends."""

    def __init__(self, words: Sequence[str], sfreq: float, language: str = "en") -> None:
        if language != "en":
            raise InputError(
                f"The aligner knows English only, and the language is '{language}'. "
                "Give a word table with onsets in place of the audio."
            )
        self._words = words
        self._decoder = Decoder(
            lm=None, loglevel="FATAL", bestpath=False, beam=_BEAM, pbeam=_BEAM, wbeam=_WORD_BEAM
        )
        for phone in _DETOUR_PHONES:
            self._decoder.add_word(f"_{phone}", phone, False)
        self._resampler = soxr.ResampleStream(sfreq, _RATE, 1, dtype="float32")
        self._dither = np.random.default_rng(0)
        self._block = round(sfreq * _BLOCK_SECONDS)
        self._waiting = np.zeros(0, np.float32)
        self._utterance = bytearray()  # the 16-bit audio that is being decoded
        self._first_frame = 0  # of the utterance, in the whole audio
        self._first_word = 0  # of the grammar
        self._n_in_dictionary = 0
        self._last = _Heard(-1, -1, 0)
        self._n_heard = 0
        self._start_utterance()

    def step(self, samples: np.ndarray) -> list[Timing]:
        """Take mono samples in [-1, 1]. Chunks of any size give the same timings."""
        self._waiting = np.concatenate([self._waiting, samples], dtype=np.float32)
        timings = []
        while len(self._waiting) >= self._block and self._last.word + 1 < len(self._words):
            block, self._waiting = self._waiting[: self._block], self._waiting[self._block :]
            self._decode(block)
            timings += self._commit(self._now - _SETTLED_FRAMES)
            if not self._n_heard and self._now > _MAX_LEAD_IN_SECONDS * _FRAMES_PER_SECOND:
                raise WrongTranscript(
                    f"none of its words is heard in the first {_MAX_LEAD_IN_SECONDS} s"
                )
            self._restart_if_due()
        self._waiting = self._waiting[: self._block]
        return timings

    def finish(self) -> list[Timing]:
        """The words that are left once the audio has ended."""
        self._decode(np.pad(self._waiting, (0, 3 * self._block)), last=True)
        timings = self._commit(self._now)
        if 2 * self._n_heard < len(self._words):
            raise WrongTranscript(f"only {self._n_heard} of its {len(self._words)} words are heard")
        return timings + self._unheard_before(len(self._words))

    @property
    def _now(self) -> int:
        return self._first_frame + len(self._utterance) // (2 * _FRAME)

    def _decode(self, block: np.ndarray, last: bool = False) -> None:
        scaled = self._resampler.resample_chunk(block, last) * 32767
        # The model has never met digital silence.
        scaled += self._dither.uniform(-2, 2, len(scaled))
        pcm = np.clip(scaled, -32767, 32767).astype(np.int16).tobytes()
        self._utterance += pcm
        if pcm:
            self._decoder.process_raw(pcm)

    def _commit(self, settled_frame: int) -> list[Timing]:
        path = [
            _Heard(
                int(part.word[1:].partition("(")[0]),
                self._first_frame + part.start_frame,
                self._first_frame + part.end_frame + 1,
            )
            for part in self._decoder.seg() or ()
            if part.word.startswith("#")
        ]
        timings = []
        for position, heard in enumerate(path):
            if heard.end > settled_frame:
                break
            if heard.word <= self._last.word or heard.start <= self._last.start:
                continue
            # One word can match by chance, so a jump in script or audio needs several in a row.
            follows = position > 0 and path[position - 1].word == self._last.word == heard.word - 1
            run = list(range(heard.word, min(heard.word + _WORDS_TO_REJOIN, len(self._words))))
            if follows or [later.word for later in path[position : position + len(run)]] == run:
                timings += self._unheard_before(heard.word)
                onset, offset = heard.start / _FRAMES_PER_SECOND, heard.end / _FRAMES_PER_SECOND
                timings.append(Timing(heard.word, onset, offset))
                self._last, self._n_heard = heard, self._n_heard + 1
        return timings

    def _unheard_before(self, end: int) -> list[Timing]:
        return [Timing(index, math.nan, math.nan) for index in range(self._last.word + 1, end)]

    def _restart_if_due(self) -> None:
        """Decode afresh from the last word, so that the cost per second stays flat."""
        is_long = self._now - self._first_frame >= _RESTART_FRAMES
        is_far = self._last.word - self._first_word >= _RESTART_WORDS
        if not (is_long or is_far) or self._last.word + 1 == len(self._words):
            return
        first_frame = max(self._last.start, self._now - _RESTART_FRAMES // 4, 0)
        self._first_word = self._last.word + (first_frame > self._last.start)
        del self._utterance[: 2 * _FRAME * (first_frame - self._first_frame)]
        self._first_frame = first_frame
        self._decoder.end_utt()
        self._start_utterance()
        self._decoder.process_raw(bytes(self._utterance))

    def _start_utterance(self) -> None:
        decoder, first = self._decoder, self._first_word
        end = min(first + _WINDOW_WORDS, len(self._words))
        # Each place in the script is its own dictionary word, so a path tells where it is.
        for index in range(self._n_in_dictionary, end):
            for number, phones in enumerate(
                pronunciations(self._words[index], decoder.lookup_word)
            ):
                decoder.add_word(
                    f"#{index}({number + 1})" if number else f"#{index}", phones, False
                )
        self._n_in_dictionary = end
        detour = end - first + 1
        arcs: list[tuple[object, ...]] = [(state, detour, _LEAVE) for state in range(detour)]
        arcs += [(detour, detour, _DETOUR_SOUND, f"_{phone}") for phone in _DETOUR_PHONES]
        for state, index in enumerate(range(first, end)):
            arcs += [
                (state, state + 1, 1.0, f"#{index}"),
                (detour, state + 1, _REJOIN, f"#{index}"),
            ]
        decoder.add_fsg("script", decoder.create_fsg("script", 0, detour, arcs))
        decoder.activate_search("script")
        decoder.start_utt()
