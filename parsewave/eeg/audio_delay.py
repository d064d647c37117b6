"""How late the sound came, from a channel of the recording that it was wired into."""

from functools import partial

import numpy as np

_SMOOTH_SECONDS, _SLOW_SECONDS = 0.008, 0.25
_FINER, _SAME_WAVE = 16, 0.3
_CLEAR_PEAK = 6.0  # standard deviations of the correlation at all delays


def measure_delay(
    channel: np.ndarray, wave: np.ndarray, envelope: np.ndarray, sfreq: float
) -> float | None:
    """Seconds from the channel's first sample to the sound's; None if the sound is not in it.

    `wave` and `envelope` are the sound at the channel's rate. Amplifiers keep little of a
    waveform, so some labs wire in the envelope; the best match of either kind is taken.
    """
    from scipy.signal import correlate, resample_poly

    channel = np.nan_to_num(channel)
    fast = _without_slow(channel, sfreq, _SMOOTH_SECONDS)
    wave = _without_slow(wave, sfreq, _SMOOTH_SECONDS)
    slow = partial(_without_slow, sfreq=sfreq, seconds=_SLOW_SECONDS)
    pairs = [
        (fast, wave),
        (slow(channel), slow(envelope)),
        (slow(np.abs(fast)), slow(np.abs(wave))),
    ]
    best, closest = None, 0.0
    for heard, played in pairs:
        # A voice's pitch is near the amplifier's limit, so the true peak lies between samples.
        match = np.abs(resample_poly(correlate(heard, played, "valid"), _FINER, 1))
        peak = int(match.argmax())
        aligned = heard[peak // _FINER :][: len(played)]
        likeness = match[peak] / (np.linalg.norm(aligned) * np.linalg.norm(played) + 1e-300)
        if likeness > closest and match[peak] > _CLEAR_PEAK * 1.48 * np.median(match):
            best, closest = peak / _FINER / sfreq, likeness
            if played is wave and likeness > _SAME_WAVE:  # no envelope is as sharp
                break
    return best


def _without_slow(signal: np.ndarray, sfreq: float, seconds: float) -> np.ndarray:
    from scipy.ndimage import uniform_filter1d

    size = 2 * max(round(seconds * sfreq / 2), 1) + 1
    return np.asarray(signal - uniform_filter1d(signal, size))
