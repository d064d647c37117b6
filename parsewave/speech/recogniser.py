"""Words without a script: Whisper says what they are, and pocketsphinx when."""

import logging
from dataclasses import replace

import numpy as np

from parsewave.speech.aligner import timed
from parsewave.speech.blocks import FRAME, FRAMES_PER_SECOND
from parsewave.speech.decoder import Heard, ScriptDecoder
from parsewave.speech.stretches import Stretches
from parsewave.speech.text import split_words
from parsewave.speech.whisper import Whisper
from parsewave.speech.words import Word

_log = logging.getLogger(__name__)

# Each is a model, and the seconds of its shortest and longest stretch.
# Whisper's cost is the same for any stretch up to 30 s, so short ones need a small model.
_LIVE = "openai/whisper-base", 3, 8
_FROM_A_FILE = "openai/whisper-small", 28, 28


class Recogniser:
    """Gives the words of each stretch of speech once it has ended."""

    def __init__(self, live: bool) -> None:
        model, shortest, longest = _LIVE if live else _FROM_A_FILE
        self._live, self._whisper = live, Whisper(model)
        self._stretches = Stretches(shortest, longest)
        self._script: list[str] = []
        self._decoder = ScriptDecoder(self._script)
        self._first_frame = 0
        self._last_written = ""
        if live:
            self._whisper.transcribe(np.zeros(FRAME, np.float32))  # pages the weights in

    def step(self, block: np.ndarray) -> list[Word]:
        stretch = self._stretches.step(block)
        return [] if stretch is None else self._words_in(stretch)

    def finish(self) -> list[Word]:
        return self._words_in(self._stretches.finish())

    def _words_in(self, stretch: np.ndarray) -> list[Word]:
        first_frame = self._first_frame
        self._first_frame += len(stretch) // FRAME
        if not stretch.any() or not (words := self._split(self._whisper.transcribe(stretch))):
            return []
        places = range(len(self._script), len(self._script) + len(words))
        self._script += [word.text for word in words]
        self._decoder.start(places, places[0], first_frame)
        self._decoder.hear(self._decoder.pcm(stretch), whole=True)
        in_order: dict[int, Heard] = {}
        for heard in self._decoder.path():
            if heard.place > max(in_order, default=-1):
                in_order[heard.place] = heard
        if 2 * len(in_order) < len(words):  # Whisper can make a sentence out of a cough
            _log.warning(
                "The sound from %.1f to %.1f s could not be recognised.",
                first_frame / FRAMES_PER_SECOND,
                self._first_frame / FRAMES_PER_SECOND,
            )
            return []
        return list(map(timed, words, map(in_order.get, places)))

    def _split(self, text: str) -> list[Word]:
        if self._live:  # any short stretch is written as a sentence, so its marks say little
            return [replace(word, starts_sentence=None) for word in split_words(text)]
        # Whether the first word starts a sentence depends on how the last stretch ended.
        before = self._last_written
        if words := split_words(f"{before} {text}")[len(split_words(before)) :]:
            self._last_written = " ".join(text.split()[-2:])
        return words
