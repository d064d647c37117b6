"""The timestamps of an amplifier with every usual trouble at once."""

from typing import NamedTuple

import numpy as np

from tests.support import DATA, read_csv

CLAIMED, TRUE_RATE, GAP_AT, RESET_AT = 500.0, 500.6, 20.0, 40.0


class Troubled(NamedTuple):
    sent: np.ndarray
    """The numbers of the samples that are not lost."""
    stamps: np.ndarray
    """Seconds from the first sample, before the reset is added."""


def muse_jitter():
    """What a straight line leaves of the real Muse recording's stamps, for each chunk of 12."""
    stamps = read_csv(next((DATA / "formats/muse-lsl-csv").glob("*.csv"))).timestamps.to_numpy()
    numbers = np.arange(len(stamps))
    return stamps - np.polyval(np.polyfit(numbers, stamps, 1), numbers)


def troubled(seconds, phase=0):
    numbers = np.arange(round(seconds * TRUE_RATE))
    times = numbers / TRUE_RATE
    sent = numbers[(times < GAP_AT) | (times >= GAP_AT + 0.2)]
    return Troubled(sent, (times + np.resize(np.roll(muse_jitter(), 12 * phase), len(times)))[sent])
