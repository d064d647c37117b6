"""When a sound really began, by the channel of the recording that it was wired into."""

from bisect import bisect_left
from itertools import islice
from pathlib import Path

import numpy as np
import soxr

from parsewave.eeg.audio_delay import measure_delay
from parsewave.eeg.channels import find_channels
from parsewave.errors import InputError
from parsewave.io.audio import AudioFile
from parsewave.io.recording import CLOCK_START, Recording

_COMPARED_SECONDS, _SEARCHED_SECONDS = 20, 1.5


def sound_start(recording: Recording, channel: str, path: Path, near: float) -> float:
    """On the session clock, within a second or so of `near`."""
    (index,) = find_channels([channel], recording.raw.ch_names, "The audio channel")
    audio, n_times = AudioFile(path), recording.raw.n_times
    sound = np.concatenate(list(islice(audio.blocks(1), _COMPARED_SECONDS)))
    first, end = (
        bisect_left(range(n_times), time, key=lambda sample: recording.times(sample, sample + 1)[0])
        for time in (near - _SEARCHED_SECONDS, near + len(sound) / audio.sfreq + _SEARCHED_SECONDS)
    )
    delay = None
    if end - first > 2 * _SEARCHED_SECONDS * recording.sfreq:
        # The line through the stamps gives the amplifier's true rate.
        period, began = np.polyfit(np.arange(end - first), recording.times(first, end) - near, 1)
        wired = recording.raw.get_data([index], first, end, verbose="error")[0]
        longest = len(wired) - round(_SEARCHED_SECONDS / period)
        wave, envelope = (
            soxr.resample(x, audio.sfreq, 1 / period)[:longest] for x in (sound, np.abs(sound))
        )
        delay = measure_delay(wired, wave, envelope, 1 / period)
    if delay is None:
        raise InputError(
            f"The channel {channel} of {recording.source} does not hold {path.name} within "
            f"{_SEARCHED_SECONDS:g} s of {near - CLOCK_START:.1f} s."
        )
    return float(near + began + delay)
