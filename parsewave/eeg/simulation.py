"""Simulated EEG: background activity, blinks, and responses planted at word onsets."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from parsewave.eeg.channels import directions_of

CAP_61 = """
    Fp1 Fpz Fp2 AF7 AF3 AFz AF4 AF8 F7 F5 F3 F1 Fz F2 F4 F6 F8 FT7 FC5 FC3 FC1 FCz FC2 FC4 FC6 FT8
    T7 C5 C3 C1 Cz C2 C4 C6 T8 TP7 CP5 CP3 CP1 CPz CP2 CP4 CP6 TP8 P7 P5 P3 P1 Pz P2 P4 P6 P8
    PO7 PO3 POz PO4 PO8 O1 Oz O2
""".split()
FRONT, TOP, BEHIND_TOP, BACK = (0, 0.7, 0.7), (0, 0, 1), (0, -0.4, 0.9), (0, -0.9, 0.3)
_EYES = (0, 1, -0.1)
_N_SOURCES = 24
_BLINKS_PER_SECOND = 0.08


@dataclass(frozen=True)
class Response:
    """A Gaussian in time, that falls off over the scalp with the angle from a direction."""

    latency: float
    width: float
    """Standard deviation, in seconds."""
    direction: tuple[float, float, float]
    spread: float = 0.6
    """Standard deviation, in radians."""

    def course(self, times: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(-0.5 * ((times - self.latency) / self.width) ** 2))

    def field(self, positions: np.ndarray) -> np.ndarray:
        """(channels,) weights, 1 at the strongest channel."""
        weights = _falloff(positions, np.array([self.direction]), self.spread)[:, 0]
        return np.asarray(weights / weights.max())


EARLY_FRONTAL = Response(0.25, 0.05, FRONT)
LATE_POSTERIOR = Response(0.6, 0.08, BEHIND_TOP)
AUDITORY_N1 = Response(0.1, 0.025, TOP)
BLINK = Response(0.2, 0.06, _EYES, spread=0.45)


def background(
    positions: np.ndarray, n_samples: int, sfreq: float, rng: np.random.Generator
) -> np.ndarray:
    """(channels, samples) volts: about 10 µV of 1/f activity that neighbours share, occipital
    alpha, mains hum and sensor noise."""
    size = fft.next_fast_len(n_samples, real=True)
    hz = fft.rfftfreq(size, 1 / sfreq)

    def sources(count: int, amplitude: np.ndarray) -> np.ndarray:
        phases = rng.standard_normal((count, 2 * len(hz)), np.float32).view(np.complex64)
        courses = fft.irfft(phases * amplitude.astype(np.float32), size)[:, :n_samples]
        return np.asarray(courses / courses.std(axis=1, keepdims=True))

    mixing = _falloff(positions, rng.normal((0, 0, 0.6), 1, (_N_SOURCES, 3)), 0.55)
    mixing *= 10e-6 / np.linalg.norm(mixing, axis=1, keepdims=True)
    hum = np.sin(2 * np.pi * 60 * np.arange(n_samples) / sfreq) * (sfreq > 150)
    courses = [
        sources(_N_SOURCES, np.maximum(hz, 0.3) ** -0.6),
        sources(1, np.exp(-0.5 * ((hz - 10) / 0.8) ** 2)),
        hum[np.newaxis].astype(np.float32),
    ]
    alpha = 6e-6 * _falloff(positions, np.array([BACK]), 0.7)
    fields = np.hstack([mixing, alpha, rng.normal(0, 2e-6, (len(positions), 1))])
    data = fields.astype(np.float32) @ np.vstack(courses)
    data += np.float32(2e-6) * rng.standard_normal(data.shape, np.float32)
    return np.asarray(data)


def plant(
    data: np.ndarray,
    positions: np.ndarray,
    sfreq: float,
    response: Response,
    samples: np.ndarray,
    volts: np.ndarray,
) -> None:
    """Add the response to `data` at each of the samples, with that many volts at its peak."""
    course = response.course(
        np.arange(round((response.latency + 5 * response.width) * sfreq)) / sfreq
    )
    where = samples[:, np.newaxis] + np.arange(len(course))
    inside = (where >= 0) & (where < data.shape[1])
    signal = np.bincount(where[inside], np.outer(volts, course)[inside], data.shape[1])
    for channel, weight in zip(data, response.field(positions), strict=True):
        channel += weight * signal


def add_blinks(
    data: np.ndarray, positions: np.ndarray, sfreq: float, rng: np.random.Generator
) -> None:
    samples = rng.integers(data.shape[1], size=round(_BLINKS_PER_SECOND * data.shape[1] / sfreq))
    plant(data, positions, sfreq, BLINK, samples, rng.uniform(180e-6, 280e-6, len(samples)))


def _falloff(positions: np.ndarray, directions: np.ndarray, spread: float) -> np.ndarray:
    """(channels, directions)"""
    cosines = directions_of(positions) @ directions.T / np.linalg.norm(directions, axis=1)
    return np.asarray(np.exp(-0.5 * (np.arccos(np.clip(cosines, -1, 1)) / spread) ** 2))
