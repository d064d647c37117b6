"""A recording of an LSL stream, in which every sample has a timestamp of its own."""

import logging
from dataclasses import replace

import mne
import numpy as np

from parsewave.eeg.quality import RATE_TOLERANCE, amplitudes, measure_timing, settle_scale
from parsewave.io.markers import Marker, harmless
from parsewave.io.recording import CLOCK_START, RESET, Recording
from parsewave.io.stream_settings import StreamSettings
from parsewave.io.streamed_raw import LazyRaw
from parsewave.io.streams import Stream, declared_scale, eeg_info

_UNIT_CHECK_SECONDS = 60
_log = logging.getLogger(__name__)


class StampedRecording(Recording):
    def __init__(
        self, info: mne.Info, samples: np.ndarray, scale: np.ndarray, times: np.ndarray, source: str
    ) -> None:
        """(samples, channels) as they were sent, the volts in a step, and (samples,) times."""
        super().__init__(LazyRaw(info, len(times), lambda a, b: samples[a:b] * scale), source)
        self._first, self._times = float(times[0]), times
        self.duration = float(times.max()) - self._first + 1 / self.sfreq

    def times(self, start: int, stop: int) -> np.ndarray:
        return self._times[start:stop] - self._first + CLOCK_START

    def seconds_at(self, time: float) -> float:
        """From the first sample to a time on the clock that stamped the samples."""
        return time - self._first

    def add_markers(self, markers: list[Marker], resets: list[float]) -> None:
        self.annotations += [
            replace(marker, time=CLOCK_START + self.seconds_at(marker.time))
            for marker in [*map(harmless, markers), *(Marker(RESET, time) for time in resets)]
        ]


def recording_of(
    stream: Stream, samples: np.ndarray, times: np.ndarray, settings: StreamSettings, source: str
) -> StampedRecording:
    """With the rate and the unit that its samples bear out."""
    sfreq = settings.sfreq or stream.sfreq
    rate, _ = measure_timing(times, sfreq)
    if not settings.sfreq and RATE_TOLERANCE < abs(rate / sfreq - 1) < np.inf:
        _log.warning("%s claims %g Hz, but has %.2f, which is used.", source, sfreq, rate)
        sfreq = round(rate, 2)
    info = eeg_info(stream, sfreq)
    amplitude = amplitudes(samples[: round(_UNIT_CHECK_SECONDS * sfreq)], sfreq)
    is_eeg = np.array(info.get_channel_types()) == "eeg"
    scale = settle_scale(declared_scale(stream, settings), amplitude, is_eeg)
    return StampedRecording(info, samples, scale, times, source)
