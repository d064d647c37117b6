"""Audio files, read as a stream of blocks."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile

from parsewave.errors import InputError
from parsewave.io.files import require_file
from parsewave.speech.blocks import check_audio_rate
from parsewave.speech.onsets import track_onsets
from parsewave.speech.words import Word

# In some second of speech, this share of the samples steps by more than dither. Triggers never do.
_LEAST_CHANGING_SHARE, _DITHER = 0.3, 1e-4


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
        self.n_channels = int(info.channels)
        if not info.frames:
            raise InputError(f"{path} holds no sound.")
        check_audio_rate(self.sfreq, str(path))

    def blocks(self, seconds: float) -> Iterator[np.ndarray]:
        """(samples,) float32, the mean of the channels that hold speech."""
        return map(self.mono, self.frames(seconds))

    def mono(self, frames: np.ndarray) -> np.ndarray:
        return np.asarray(frames[:, self._speech_channels].mean(axis=1))

    def frames(self, seconds: float, start: float = 0) -> Iterator[np.ndarray]:
        """(samples, channels) float32, from `start` seconds on."""
        size, n_to_pass = round(seconds * self.sfreq), round(start * self.sfreq)
        try:
            with _Forwards(self.path) as file:
                while len(block := file.read(size, "float32", always_2d=True)):
                    if n_to_pass < len(block):
                        yield np.nan_to_num(block[n_to_pass:], posinf=0, neginf=0)
                    n_to_pass = max(n_to_pass - len(block), 0)
        except soundfile.LibsndfileError as error:
            raise InputError(f"{self.path} is damaged: {error.error_string}") from None

    def track(self, script: list[Word] | None, language: str) -> Iterator[list[Word]]:
        """For each second, the words that it made final; after the last, all the rest."""
        return track_onsets(script, self.blocks(1), self.sfreq, language, self.path.name)

    @cached_property
    def _speech_channels(self) -> list[int] | slice:
        """Labs put trigger pulses in one channel of a stimulus, or leave one silent."""
        speaks = np.full(self.n_channels, self.n_channels == 1)
        for block in self.frames(1):
            n_changes = (np.abs(np.diff(block, axis=0)) > _DITHER).sum(axis=0)
            speaks |= n_changes > _LEAST_CHANGING_SHARE * self.sfreq
            if speaks.all():
                return slice(None)
        return np.flatnonzero(speaks).tolist() or slice(None)
