"""The words of a script with their onsets and sound power, from streaming audio."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from parsewave.errors import InputError
from parsewave.speech.aligner import Aligner, Timing, WrongTranscript
from parsewave.speech.power import SoundPower
from parsewave.speech.words import Word


def track_onsets(
    script: list[Word], blocks: Iterable[np.ndarray], sfreq: float, language: str, audio_name: str
) -> Iterator[list[Word]]:
    """For each block of mono audio, the words that it made final; after the last, all the rest."""
    aligner, power = Aligner([word.text for word in script], sfreq, language), SoundPower(sfreq)

    def timed(timings: list[Timing]) -> list[Word]:
        return [
            power.added_to(replace(script[index], onset=onset, offset=offset))
            for index, onset, offset in timings
        ]

    try:
        for block in blocks:
            power.step(block)
            yield timed(aligner.step(block))
        yield timed(aligner.finish())
    except WrongTranscript as error:
        raise InputError(f"The transcript does not match {audio_name}: {error}.") from None
