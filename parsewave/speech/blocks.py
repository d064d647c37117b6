"""The audio that the acoustic models take: 16 kHz, in blocks of one size."""

from collections.abc import Iterator

import numpy as np
import soxr

from parsewave.errors import InputError

RATE, FRAME = 16_000, 160  # in Hz and samples
FRAMES_PER_SECOND = RATE // FRAME
BLOCK = 10 * FRAME
_LOWEST_RATE, _HIGHEST_RATE = 1000, 768_000


def check_audio_rate(sfreq: float, source: str) -> None:
    if not _LOWEST_RATE <= sfreq <= _HIGHEST_RATE:
        raise InputError(
            f"{source} is sampled at {sfreq:g} Hz, outside {_LOWEST_RATE} to {_HIGHEST_RATE} Hz."
        )


class Blocks:
    """Chunks of any size and rate give the same blocks."""

    def __init__(self, sfreq: float) -> None:
        check_audio_rate(sfreq, "The audio")
        self._resampler = soxr.ResampleStream(sfreq, RATE, 1, dtype="float32")
        self._piece = round(sfreq * BLOCK / RATE)
        self._unread = self._resampled = np.zeros(0, np.float32)

    def step(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        self._unread = np.concatenate([self._unread, samples], dtype=np.float32)
        while len(self._unread) >= self._piece:
            piece, self._unread = np.split(self._unread, [self._piece])
            self._resampled = np.append(self._resampled, self._resampler.resample_chunk(piece))
            while len(self._resampled) >= BLOCK:
                block, self._resampled = np.split(self._resampled, [BLOCK])
                yield block

    def finish(self) -> Iterator[np.ndarray]:
        """What is left, and enough silence for the last word to end in."""
        return self.step(np.zeros(8 * self._piece, np.float32))
