"""Rejection of epochs by their peak-to-peak amplitude."""

import math

import numpy as np

_LOWEST_LIMIT, _HIGHEST_LIMIT = 150e-6, 600e-6
_TIMES_USUAL = 2.5
_N_REMEMBERED, _N_ASSUMED = 99, 5


class AmplitudeRule:
    """A fixed limit in volts, or with "auto" one per channel that follows its recent epochs.

    Background EEG differs threefold between people and references, so a fixed default would
    pass one listener's blinks or reject all of another's epochs.
    """

    def __init__(self, limit: str | float, n_channels: int) -> None:
        self._limit = math.inf if limit == "none" else limit
        self._recent = np.full((_N_REMEMBERED, n_channels), _LOWEST_LIMIT)
        self._n_seen = _N_ASSUMED

    def step(self, epoch: np.ndarray) -> int | None:
        """The channel of a (channels, times) epoch that is furthest over its limit, if any is."""
        swing, limit = np.ptp(epoch, axis=1), self._limit
        if limit == "auto":
            usual = np.sort(self._recent[: self._n_seen], axis=0)
            limit = np.clip(_TIMES_USUAL * usual[len(usual) // 2], _LOWEST_LIMIT, _HIGHEST_LIMIT)
            self._recent[self._n_seen % _N_REMEMBERED] = swing
            self._n_seen += 1
        excess = swing / limit
        return int(excess.argmax()) if excess.max() > 1 else None


def describe_rule(limit: str | float) -> str:
    if limit == "none":
        return "no limit on amplitude"
    if isinstance(limit, float):
        return f"over {limit * 1e6:g} µV peak to peak on any channel"
    return (
        f"over {_TIMES_USUAL:g} times a channel's median peak-to-peak amplitude in the last "
        f"{_N_REMEMBERED} epochs, that limit being held between {_LOWEST_LIMIT * 1e6:g} and "
        f"{_HIGHEST_LIMIT * 1e6:g} µV"
    )
