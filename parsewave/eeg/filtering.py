"""MNE's zero-phase FIR filter, for any part of a stream whose surroundings have arrived."""

import numpy as np
from scipy import fft

from parsewave.errors import InputError


def design_filter(sfreq: float, l_freq: float, h_freq: float) -> np.ndarray:
    """The taps that `raw.filter(l_freq, h_freq)` uses; 0 leaves that side unfiltered."""
    from mne.filter import create_filter

    if max(l_freq, h_freq) >= sfreq / 2:
        raise InputError(
            f"The filter's {max(l_freq, h_freq):g} Hz edge must be below half the sampling rate "
            f"of {sfreq:g} Hz. Lower eeg.h_freq."
        )
    if not l_freq and not h_freq:
        return np.ones(1)
    return np.asarray(create_filter(None, sfreq, l_freq or None, h_freq or None, verbose="error"))


class ZeroPhaseFilter:
    def __init__(self, taps: np.ndarray) -> None:
        self.delay = (len(taps) - 1) // 2
        """Samples needed on each side of an output sample."""
        self._taps = taps
        self._spectra: dict[int, np.ndarray] = {}

    def apply(self, stretch: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Filter columns [start, stop) of a (channels, samples) stretch.

        Where the stretch ends within the delay, it is odd-reflected, as in MNE.
        """
        n_out, n_samples = stop - start, stretch.shape[1]
        size = fft.next_fast_len(-(-(n_out + 2 * self.delay) // 256) * 256, real=True)
        if size not in self._spectra:
            self._spectra[size] = fft.rfft(self._taps, size)
        first, last = start - self.delay, stop + self.delay
        inside = slice(max(first, 0), min(last, n_samples))
        left, right = inside.start - first, inside.stop - first
        padded = np.zeros((len(stretch), size))
        padded[:, left:right] = stretch[:, inside]
        if count := min(left, n_samples - 1):
            padded[:, left - count : left] = 2 * stretch[:, :1] - stretch[:, count:0:-1]
        if count := min(last - inside.stop, n_samples - 1):
            padded[:, right : right + count] = (
                2 * stretch[:, -1:] - stretch[:, -2 : -count - 2 : -1]
            )
        spectrum = fft.rfft(padded)
        spectrum *= self._spectra[size]
        filtered: np.ndarray = fft.irfft(spectrum, size, overwrite_x=True)
        return filtered[:, 2 * self.delay : 2 * self.delay + n_out]
