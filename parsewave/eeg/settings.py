"""How EEG is cleaned and cut. Times are in seconds, amplitudes in volts."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, field_validator, model_validator

from parsewave.errors import InputError
from parsewave.settings import OneOrMore, Settings

MAX_CHANNELS = 1024
MAX_SFREQ = 20_000
MAX_VALUES_PER_WORD = 50_000_000
"""Channels times the samples that an epoch and the filter span together."""
MAX_VALUES_PER_EPOCH = 10_000_000


def check_size(source: str, n_channels: int, sfreq: float) -> None:
    if n_channels > MAX_CHANNELS or sfreq > MAX_SFREQ:
        raise InputError(
            f"{source} has {n_channels} channels at {sfreq:g} Hz. "
            f"The limits are {MAX_CHANNELS} channels and {MAX_SFREQ} Hz."
        )


class EegSettings(Settings):
    l_freq: float = Field(default=0.5, ge=0)
    h_freq: float = Field(default=40.0, ge=0)
    picks: OneOrMore[str] = []
    bads: OneOrMore[str] = []
    reference: OneOrMore[str] = []
    implicit_reference: str = ""
    montage: str = ""
    reject: Literal["auto", "none"] | PositiveFloat = "auto"
    flat_seconds: float = Field(default=0.25, ge=0)
    ocular: Literal["ica", "none"] = "none"
    find_bads: bool = False
    interpolate: bool = False

    @field_validator("reject")
    @classmethod
    def _in_volts(cls, limit: str | float) -> str | float:
        if isinstance(limit, float) and limit > 1:
            raise ValueError(f"it is in volts, so write {limit:g}e-6 for {limit:g} µV")
        return limit

    @model_validator(mode="after")
    def _band_in_order(self) -> Self:
        if 0 < self.h_freq <= self.l_freq:
            raise ValueError("l_freq must be below h_freq")
        if 0 < self.l_freq < 0.01:
            raise ValueError("l_freq must be 0, for no high-pass, or at least 0.01")
        return self


class EpochSettings(Settings):
    tmin: float = Field(default=-0.3, ge=-10, le=0)
    tmax: float = Field(default=1.0, gt=0, le=10)
    baseline: tuple[float, float] | Literal["none"] = (-0.1, 0.0)

    @model_validator(mode="after")
    def _baseline_inside(self) -> Self:
        if self.baseline != "none" and not (
            self.tmin <= self.baseline[0] <= self.baseline[1] <= self.tmax
        ):
            raise ValueError("baseline must be [start, end] between tmin and tmax")
        return self

    def times(self, sfreq: float) -> np.ndarray:
        """(times,) seconds from the word's onset, both ends included."""
        return np.arange(round(self.tmin * sfreq), round(self.tmax * sfreq) + 1) / sfreq

    def baseline_slice(self, sfreq: float) -> slice | None:
        if self.baseline == "none":
            return None
        first, end = np.searchsorted(
            self.times(sfreq), np.add(self.baseline, [-1e-9, 1e-9])
        ).tolist()
        return slice(first, max(end, first + 1))
