"""The voice's pitch, from audio in chunks of any size."""

from collections.abc import Iterable

import numpy as np
from scipy.signal import butter, sosfilt
from swift_f0 import PitchResult, SwiftF0

from parsewave.errors import InputError

FRAME_SECONDS = 0.016
_LOWEST_HZ, _HIGHEST_HZ = 65, 700
_VOICE_BAND_HZ = 80, 1800  # without mains hum, and without the hiss of consonants
_LOWEST_SFREQ = 4000
_LEAST_CONFIDENCE = 0.6  # at 0.5, creak passes for voice


class PitchTracker:
    """Gives (frames, 2): the pitch in Hz, or NaN without voice, and the voice's level in dBFS.

    Frame i is at i * FRAME_SECONDS from the audio's start, and comes out about 0.18 s after that.
    """

    def __init__(self, sfreq: float) -> None:
        if sfreq < _LOWEST_SFREQ:
            raise InputError(f"Pitch needs audio of {_LOWEST_SFREQ} Hz or more, not {sfreq:g} Hz.")
        self._sfreq = round(sfreq)
        self._sections = butter(4, _VOICE_BAND_HZ, "bandpass", output="sos", fs=sfreq)
        self._filter_state = np.zeros((len(self._sections), 2))
        self._stream = SwiftF0(threads=1, spin=False).stream(_LOWEST_HZ, _HIGHEST_HZ)

    def step(self, samples: np.ndarray) -> np.ndarray:
        """The frames that these (samples,) complete."""
        if len(samples):
            samples, self._filter_state = sosfilt(self._sections, samples, zi=self._filter_state)
        return _as_array(self._stream.push(samples, self._sfreq))

    def finish(self) -> np.ndarray:
        """The frames that were waiting for more audio."""
        return _as_array(self._stream.flush())


def track_pitch(chunks: Iterable[np.ndarray], sfreq: float) -> np.ndarray:
    tracker = PitchTracker(sfreq)
    return np.concatenate([*map(tracker.step, chunks), tracker.finish()])


def _as_array(frames: PitchResult) -> np.ndarray:
    hertz = np.where(frames.confidence >= _LEAST_CONFIDENCE, frames.pitch_hz, np.nan)
    return np.column_stack([hertz, frames.loudness_db])
