"""Audio files, read as a stream of mono blocks."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from parsewave.errors import InputError
from parsewave.io.files import require_file
from parsewave.speech.blocks import check_audio_rate
from parsewave.speech.onsets import track_onsets
from parsewave.speech.words import Word


class _Forwards(soundfile.SoundFile):
    """soundfile seeks after every read of a seekable file, and that garbles MP3."""

    def seekable(self) -> bool:
        return False


class AudioFile:
    def __init__(self, path: Path) -> None:
        self.path = require_file(path)
        try:
            info = soundfile.info(path)
        except soundfile.LibsndfileError as error:
            raise InputError(
                f"{path} is not WAV, FLAC, OGG or MP3 audio: {error.error_string}"
            ) from None
        self.sfreq, self.duration = float(info.samplerate), float(info.duration)
        if not info.frames:
            raise InputError(f"{path} holds no sound.")
        check_audio_rate(self.sfreq, str(path))

    def blocks(self, seconds: float) -> Iterator[np.ndarray]:
        """(samples,) float32, the mean of the channels."""
        size = round(seconds * self.sfreq)
        try:
            with _Forwards(self.path) as file:
                while len(block := file.read(size, "float32", always_2d=True)):
                    yield np.nan_to_num(block, posinf=0, neginf=0).mean(axis=1)
        except soundfile.LibsndfileError as error:
            raise InputError(f"{self.path} is damaged: {error.error_string}") from None

    def track(self, script: list[Word] | None, language: str) -> Iterator[list[Word]]:
        """For each second, the words that it made final; after the last, all the rest."""
        return track_onsets(script, self.blocks(1), self.sfreq, language, self.path.name)
