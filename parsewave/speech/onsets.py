"""Words with their onsets and sound power, from streaming audio, with or without its script."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from parsewave.errors import InputError
from parsewave.speech.aligner import Aligner
from parsewave.speech.blocks import Blocks
from parsewave.speech.power import SoundPower
from parsewave.speech.words import Word

if TYPE_CHECKING:
    from parsewave.speech.recogniser import Recogniser

_MAX_LEAD_IN_SECONDS = 90
_CHANCE_WORDS = 4  # fewer than this may be heard in any speech


class WrongTranscript(InputError):
    def __init__(self, evidence: str) -> None:
        super().__init__(f"The transcript does not match the audio: {evidence}.")


class WordTracker:
    """Times are seconds from the first sample; a word that was not heard has NaN.

    With no script, the words are recognised. `live` is for a microphone or a stream: the script
    is never refused, the recogniser is a quicker one, and it leaves `starts_sentence` open.
    """

    def __init__(
        self, script: list[Word] | None, sfreq: float, language: str, *, live: bool = False
    ) -> None:
        if language != "en":
            raise InputError(
                f"Words can be found in audio in English only, and the language is '{language}'. "
                "Give a word table with onsets in place of the audio."
            )
        self._finder: Aligner | Recogniser
        if script == []:
            raise InputError("The script has no words in it.")
        if script is None:
            from parsewave.speech import recogniser  # imports torch

            self._finder = recogniser.Recogniser(live)
        else:
            self._finder = Aligner(script)
        self._sfreq, self._blocks, self._power = sfreq, Blocks(sfreq), SoundPower(sfreq)
        self._n_expected = 0 if live or script is None else len(script)
        self._n_heard = self._n_samples = 0

    def step(self, samples: np.ndarray) -> list[Word]:
        """The words that these mono samples in [-1, 1] make final, whatever the chunking."""
        samples = np.nan_to_num(samples, nan=0, posinf=0, neginf=0)
        self._power.step(samples)
        self._n_samples += len(samples)
        words = self._words_in(self._blocks.step(samples))
        is_late = self._n_samples > _MAX_LEAD_IN_SECONDS * self._sfreq
        if is_late and self._n_heard < min(_CHANCE_WORDS, self._n_expected):
            raise WrongTranscript(f"no part of it is heard in the first {_MAX_LEAD_IN_SECONDS} s")
        return words

    def finish(self) -> list[Word]:
        """The words that are left once the audio has ended."""
        words = self._words_in(self._blocks.finish()) + self._counted(self._finder.finish())
        if 2 * self._n_heard < self._n_expected:
            raise WrongTranscript(f"only {self._n_heard} of its {self._n_expected} words are heard")
        return words

    def _words_in(self, blocks: Iterable[np.ndarray]) -> list[Word]:
        return self._counted([word for block in blocks for word in self._finder.step(block)])

    def _counted(self, words: list[Word]) -> list[Word]:
        self._n_heard += sum(word.onset >= 0 for word in words)
        return list(map(self._power.added_to, words))


def track_onsets(
    script: list[Word] | None,
    blocks: Iterable[np.ndarray],
    sfreq: float,
    language: str,
    audio_name: str,
) -> Iterator[list[Word]]:
    """For each block of a file, the words that it made final; after the last, all the rest."""
    tracker = WordTracker(script, sfreq, language)
    try:
        yield from map(tracker.step, blocks)
        yield tracker.finish()
    except WrongTranscript as error:
        raise InputError(str(error).replace("the audio", audio_name, 1)) from None
