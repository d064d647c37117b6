"""What a few seconds of raw EEG tell of the amplifier: its rate, its unit, its bad channels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from parsewave.eeg.clock import padded_stamps
from parsewave.eeg.timeline import fit_period
from parsewave.errors import InputError

RATE_TOLERANCE = 0.03
"""The share by which the measured rate may differ from the one that filters and epochs assume."""

_PLAUSIBLE_VOLTS = (0.1e-6, 5e-3)
_MOST_LOST = 0.25
_FLAT, _NOISY = 0.02, 5.0  # times the median channel's amplitude
_DRIFT_SECONDS = 0.5


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Literal["ok", "warning", "failed"]
    text: str


def amplitudes(data: np.ndarray, sfreq: float) -> np.ndarray:
    """(channels,) typical standard deviation of (samples, channels) within half a second."""
    size = min(max(round(_DRIFT_SECONDS * sfreq), 2), len(data))
    count = len(data) // size
    with np.errstate(invalid="ignore"):
        spreads = data[: count * size].reshape(count, size, -1).std(axis=1, dtype=float)
    # NaNs sort last, so only a channel with NaNs throughout stays NaN.
    n_finite = np.isfinite(spreads).sum(axis=0)
    return np.sort(spreads, axis=0)[n_finite // 2, np.arange(data.shape[1])]


def channel_faults(amplitude: np.ndarray) -> list[str]:
    """For each channel, what is wrong with it, or nothing."""
    usual = _typical(amplitude)
    return np.select(
        [~np.isfinite(amplitude), amplitude <= _FLAT * usual, amplitude > _NOISY * usual],
        ["NaN", "flat", "noisy"],
        "",
    ).tolist()


def settle_scale(declared: np.ndarray, amplitude: np.ndarray, is_eeg: np.ndarray) -> np.ndarray:
    """(channels,) volts per step. An unknown unit is µV or V, which no EEG could confuse."""
    for guess in (1e-6, 1.0):
        scale = np.where(np.isnan(declared), guess, declared)
        typical = _typical((amplitude * scale)[is_eeg])
        if not typical or _PLAUSIBLE_VOLTS[0] <= typical <= _PLAUSIBLE_VOLTS[1]:
            return scale
    cause = (
        f"The stream names no known unit, and its EEG varies by {typical:.3g}"
        if np.isnan(declared[is_eeg]).any()
        else f"In the stream's unit, its EEG varies by {1e6 * typical:.3g} µV"
    )
    raise InputError(
        f"{cause}, where scalp EEG varies by about 10 µV. "
        "Set streams.unit to V, mV, uV, nV, or the volts in one step."
    )


def check_amplitude(volts: np.ndarray, ch_names: list[str], guessed: str) -> list[Finding]:
    """`volts` are the EEG channels' amplitudes; `guessed` is the unit, if the stream named none."""
    unit = f"; the stream names no unit, so it is taken as {guessed}" * bool(guessed)
    bad = [f"{n} ({why})" for n, why in zip(ch_names, channel_faults(volts), strict=True) if why]
    return [
        Finding(
            "amplitude", "warning" if guessed else "ok", f"{1e6 * _typical(volts):.1f} µV{unit}"
        ),
        Finding("channels", "warning" if bad else "ok", ", ".join(bad) or "none flat or noisy"),
    ]


def measure_timing(stamps: np.ndarray, sfreq: float) -> tuple[float, float]:
    """The true sampling rate between gaps, and the stamps' jitter in seconds."""
    return timing_between_gaps(padded_stamps(stamps, sfreq), sfreq)


def timing_between_gaps(padded: np.ndarray, sfreq: float) -> tuple[float, float]:
    stretches = np.split(padded, np.flatnonzero(np.diff(np.isnan(padded))) + 1)
    period, jitter = fit_period(
        [part for part in stretches if np.isfinite(part[:1]).any()], 1 / sfreq
    )
    return 1 / period if period > 0 else np.inf, jitter


def check_timing(stamps: np.ndarray, sfreq: float) -> Finding:
    padded = padded_stamps(stamps, sfreq)
    (rate, jitter), lost = timing_between_gaps(padded, sfreq), 1 - len(stamps) / len(padded)
    text = f"{rate:.2f} Hz measured, {sfreq:g} claimed; jitter {1000 * jitter:.1f} ms"
    if abs(rate / sfreq - 1) > RATE_TOLERANCE:
        advice = "Samples are being lost or, if that rate is the true one, set streams.sfreq"
        return Finding("rate", "failed", f"{text}. {advice}")
    if lost > RATE_TOLERANCE:
        level: Literal["warning", "failed"] = "failed" if lost > _MOST_LOST else "warning"
        return Finding("rate", level, f"{text}; {lost:.0%} of the samples did not arrive")
    return Finding("rate", "ok", text)


def _typical(amplitude: np.ndarray) -> float:
    """The median of the channels that vary; 0 if none does."""
    varying = amplitude[np.isfinite(amplitude) & (amplitude > 0)]
    return float(np.median(varying)) if len(varying) else 0.0
