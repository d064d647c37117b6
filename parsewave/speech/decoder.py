"""Where the words of a script lie in some audio, with pocketsphinx.

The grammar is a part of the script, plus a detour through a loop of single sounds that may
rejoin it anywhere. So speech that the script lacks is passed over, and words that are not
spoken stay off the path, where forced alignment would give them a wrong time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pocketsphinx import Decoder

from parsewave.speech.pronunciation import pronunciations

DETOUR = -2
"""The place of a sound that is not in the script. No word's place follows on from it."""

_DETOUR_PHONES = "AA AE AH ER IY UW EY OW N L R S Z SH F T K D B".split()
# A whole detour costs about the beam, so it takes little time while the script fits.
_BEAM, _WORD_BEAM = 1e-70, 1e-60
_LEAVE, _DETOUR_SOUND, _REJOIN = 1e-40, 1e-5, 1e-25


class Heard(NamedTuple):
    """A word's place in the script, and its frames in the audio."""

    place: int
    start: int
    end: int


class ScriptDecoder:
    def __init__(self, script: Sequence[str]) -> None:
        """The script may grow later."""
        self._script = script
        self._sphinx = Decoder(
            lm=None, loglevel="FATAL", bestpath=False, beam=_BEAM, pbeam=_BEAM, wbeam=_WORD_BEAM
        )
        for phone in _DETOUR_PHONES:
            self._sphinx.add_word(f"_{phone}", phone, False)
        self._dither = np.random.default_rng(0)
        self._first_frame: int | None = None

    def say(self, word: str) -> list[str]:
        return pronunciations(word, self._sphinx.lookup_word)

    def pcm(self, samples: np.ndarray) -> bytes:
        # The model has never met digital silence.
        scaled = samples * 32767 + self._dither.uniform(-2, 2, len(samples))
        return bytes(np.clip(scaled, -32767, 32767).astype(np.int16).data)

    def start(
        self, places: Sequence[int], first: int, first_frame: int, voice: str | None = None
    ) -> None:
        """Listen afresh for the words at these places, expecting to begin with `first`.

        `voice` is a mean cepstrum, to replace the running one.
        """
        sphinx = self._sphinx
        if self._first_frame is not None:
            sphinx.end_utt()
        if voice:
            sphinx.set_cmn(voice)
        self._first_frame = first_frame
        # A state is the gap before a place.
        gaps = sorted({first, *places, *(place + 1 for place in places)})
        states, detour = {gap: state for state, gap in enumerate(gaps)}, len(gaps)
        arcs: list[tuple[object, ...]] = [(state, detour, _LEAVE) for state in range(detour)]
        arcs += [(detour, detour, _DETOUR_SOUND, f"_{phone}") for phone in _DETOUR_PHONES]
        for place in places:
            # Each place is its own dictionary word, so a path tells where it is.
            if not sphinx.lookup_word(name := f"#{place}"):
                add_word(sphinx, name, self.say(self._script[place]))
            arcs += [
                (states[place], states[place + 1], 1.0, name),
                (detour, states[place + 1], _REJOIN, name),
            ]
        sphinx.add_fsg("script", sphinx.create_fsg("script", states[first], detour, arcs))
        sphinx.activate_search("script")
        sphinx.start_utt()

    def hear(self, pcm: bytes, *, whole: bool = False) -> None:
        """With `whole`, this is all the audio, and its own mean spectrum is taken off."""
        if pcm:
            self._sphinx.process_raw(pcm, full_utt=whole)

    def path(self) -> list[Heard]:
        """The best account of the audio since `start`, without its silences."""
        first = self._first_frame or 0
        return [
            Heard(
                number_of(part.word) if part.word[0] == "#" else DETOUR,
                first + part.start_frame,
                first + part.end_frame + 1,
            )
            for part in self._sphinx.seg() or ()
            if part.word[0] in "#_"
        ]


def add_word(sphinx: Decoder, name: str, ways_to_say_it: list[str]) -> None:
    for number, phones in enumerate(ways_to_say_it, 1):
        sphinx.add_word(name if number == 1 else f"{name}({number})", phones, False)


def number_of(name: str) -> int:
    """12, from "#12" or its second pronunciation, "#12(2)"."""
    return int(name[1:].partition("(")[0])
