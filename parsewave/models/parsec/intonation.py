"""Pitch as input to Mood: the smoothed contour, the units that read it, and synthetic ones."""

from collections.abc import Mapping

import numpy as np

from parsewave.models.parsec.network import NUMPY, Array, Operations

# In frames of the pitch tracker, 16 ms each.
_POINTS_BEFORE_END = np.array([48, 40, 32, 26, 20, 16, 12, 9, 6, 4, 2, 0])
_HEARD_FRAMES = 125
_TAIL_FRAMES = 40
_LEAST_VOICED_FRAMES = 5
_UNIT_SEMITONES = 6
_LOUD_WITHIN_DB = 15
_RANGE_DB = 35
N_CONTOUR_INPUTS = len(_POINTS_BEFORE_END) + 3


def contour(pitch: np.ndarray) -> np.ndarray | None:
    """(N_CONTOUR_INPUTS,) from the tracker's (frames, 2); None if there is too little voice.

    They are the pitch at points before the voice ends, at its start and at its peak, all above
    the median; and how long loud sound goes on without a pitch, as when a fall ends in creak.
    """
    hertz, decibels = pitch.T
    has_pitch = np.isfinite(hertz) & (hertz > 0)
    voiced = np.pad(
        has_pitch & (decibels > decibels[has_pitch].max(initial=-np.inf) - _RANGE_DB), 1
    )
    # A frame or two alone is a click or a breath.
    threes = np.pad(voiced[:-2] & voiced[1:-1] & voiced[2:], 1)
    frames = np.flatnonzero(threes[:-2] | threes[1:-1] | threes[2:])
    if len(frames) < _LEAST_VOICED_FRAMES:
        return None
    end = frames[-1]
    frames = frames[frames > end - _HEARD_FRAMES]
    semitones = 12 * np.log2(hertz[frames])
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(semitones, 1, "edge"), 3)
    smooth = np.median(windows, axis=1) - np.median(semitones)
    points = np.interp(end - _POINTS_BEFORE_END, frames, smooth)
    heights = np.append(points, [smooth[:5].mean(), smooth.max()]) / _UNIT_SEMITONES
    is_loud = decibels[end + 3 : end + _TAIL_FRAMES] > decibels[frames].max() - _LOUD_WITHIN_DB
    return np.append(heights.clip(-2, 2), min(is_loud.sum() / 10, 2)).astype(np.float32)


def rise_score(
    weights: Mapping[str, Array], contours: Array, operations: Operations = NUMPY
) -> Array:
    """(...,) the log odds of a question's rise, from (..., N_CONTOUR_INPUTS)."""
    activity = operations.relu(contours @ weights["reads"] + weights["bias"])
    return activity @ weights["writes"] + weights["output_bias"][0]


def synthetic_pitch(random: np.random.Generator, rising: bool) -> np.ndarray:
    """(frames, 2) of an utterance with a few accents, that ends in a question's rise or not."""
    times, heights = [0.0], [random.normal(0, 1.5)]

    def move(shortest: float, longest: float, height: float) -> None:
        times.append(times[-1] + random.uniform(shortest, longest))
        heights.append(height)

    for _ in range(random.integers(3)):
        move(6, 16, random.uniform(0, 7))
        move(6, 16, random.normal(-1, 1.5))
    n_loud_after = random.integers(7 if rising else 14) * (
        random.random() < (0.15 if rising else 0.4)
    )
    low_from = times[-1]
    if rising:
        move(3, 14, random.uniform(-7, 1))
        move(5, 20, max(heights[-1] + random.uniform(3, 14), random.uniform(1, 3)))
        if random.random() < 0.35:  # it levels off
            move(2, 14, heights[-1] + random.uniform(-1.5, 1))
    elif (kind := random.random()) < 0.2:  # it stays level
        move(15, 40, heights[-1] + random.uniform(-3, 0.5))
    elif kind < 0.35:  # the fall is all creak, so only the accent before it has a pitch
        move(8, 20, random.uniform(3, 10))
        move(1, 5, heights[-1] - random.uniform(0, 3))
        n_loud_after = random.integers(3, 25)
    else:
        move(4, 16, random.uniform(0, 9))
        move(6, 22, min(heights[-1] - random.uniform(3, 15), random.uniform(-2, 1)))
        low_from = times[-1] - 6
        if random.random() < 0.6:  # it stays low, or hooks up a little
            move(3, 25, min(heights[-1] + random.uniform(-2, 6), 0.5))
    n_frames = int(times[-1]) + 1
    semitones = np.interp(np.arange(n_frames), times, heights) + random.normal(0, 0.25, n_frames)
    if random.random() < 0.25 and n_frames > 25:  # creak reads an octave low
        start = max(0, int(low_from) + int(random.integers(-4, 8)))
        end = start + int(random.integers(3, 9 if rising else 16))
        semitones[start : min(end, n_frames - 8 * rising)] -= 12
    if random.random() < 0.08:  # and so may the last frames before a glottal stop
        semitones[-random.integers(2, 6) :] -= 12
    for _ in range(random.integers(1 + n_frames // 16)):  # voiceless consonants
        start = int(random.integers(n_frames))
        semitones[start : min(start + int(random.integers(3, 14)), n_frames - 3)] = np.nan
    hertz = np.append(150 * 2 ** (semitones / 12), np.full(n_loud_after + 2, np.nan))
    return np.column_stack([hertz, np.zeros_like(hertz)])
