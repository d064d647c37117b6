"""The processor from raw samples to one clean epoch per word, or the reason why there is none."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from parsewave.eeg.clock import GapPadder, sample_at
from parsewave.eeg.filtering import ZeroPhaseFilter
from parsewave.eeg.preparation import Preparation
from parsewave.eeg.rejection import AmplitudeRule
from parsewave.eeg.settings import (
    MAX_VALUES_PER_EPOCH,
    MAX_VALUES_PER_WORD,
    EegSettings,
    EpochSettings,
)
from parsewave.errors import InputError
from parsewave.status import Status

_CLOCK_FIT_SECONDS = 30
_OUT_OF_ORDER_SECONDS = 5
_BLOCK_DELAYS = 14  # a backlog is filtered in blocks of this many filter delays


class Epoch(NamedTuple):
    status: Status
    sample: int | None = None
    """The word's onset in the record, if the recording covers it."""
    data: np.ndarray | None = None
    """(channels, times) in volts, if the status is `used`."""
    worst_channel: int | None = None


def _check_size(n_channels: int, n_times: int, n_taps: int) -> None:
    if (
        n_channels * n_times > MAX_VALUES_PER_EPOCH
        or n_channels * (n_times + n_taps) > MAX_VALUES_PER_WORD
    ):
        raise InputError(
            f"An epoch would be {n_channels} channels by {n_times:,} samples, and its filter "
            f"{n_taps:,} samples long. The limits are {MAX_VALUES_PER_EPOCH:,} values in an epoch, "
            f"and {MAX_VALUES_PER_WORD:,} with the filter. Pick fewer channels, shorten the epoch, "
            "raise eeg.l_freq, or record at a lower rate."
        )


class Epocher:
    """Ask for words in time order with `take`, and `push` EEG whenever it answers None.

    Sample numbers are the record's: lost samples are counted, and held as NaN.
    """

    def __init__(self, setup: Preparation, eeg: EegSettings, window: EpochSettings) -> None:
        self._setup = setup
        self._padder = GapPadder(setup.sfreq)
        self._filter = ZeroPhaseFilter(setup.taps)
        self.rule = AmplitudeRule(eeg.reject, len(setup.spatial))
        self._mixes = not np.array_equal(setup.spatial, np.eye(len(setup.picks)))
        self._flat_samples = round(eeg.flat_seconds * setup.sfreq)
        times = window.times(setup.sfreq)
        _check_size(len(setup.picks), len(times), len(setup.taps))
        self._before = int((times < 0).sum())
        self._after = len(times) - self._before
        self._baseline = window.baseline_slice(setup.sfreq)
        self._fit_samples = round(_CLOCK_FIT_SECONDS * setup.sfreq)
        self._slack = round(_OUT_OF_ORDER_SECONDS * setup.sfreq)

        self._data = np.zeros((len(setup.picks), 0))
        self._stamps = np.zeros(0)  # NaN in gaps
        self._latest = np.zeros(0)  # their running maximum
        self._first = self._end = 0  # the samples in the buffers
        self._needed_from = self._furthest = 0
        self._cuts = [0]  # samples that begin a stretch: of good samples, or of missing ones
        self._clock_cuts = [0]  # the same, for the stamps
        self._filtered, self._filtered_from = self._data, 0
        self._edges = setup.edges
        self._closed = False

    def push(self, data: np.ndarray, stamps: np.ndarray) -> None:
        """(samples, stream channels) volts, and their (samples,) times on the session clock."""
        self._append(*self._padder.step(data, stamps))

    def add_edges(self, times: list[float]) -> None:
        """Further times across which nothing is filtered, told before their samples are pushed."""
        self._edges = np.sort(np.append(self._edges, times)) if times else self._edges

    def _append(self, data: np.ndarray, stamps: np.ndarray) -> None:
        if not len(stamps):
            return
        self._make_room(len(stamps))
        held = self._end - self._first
        new, joined = slice(held, held + len(stamps)), slice(max(held - 1, 0), held + len(stamps))
        for start in range(0, len(stamps), 512):  # transposes best in blocks that fit the cache
            block = data[start : start + 512, self._setup.picks]
            self._data[:, held + start : held + start + len(block)] = block.T
        self._stamps[new] = self._latest[new] = stamps
        self._latest[joined] = latest = np.fmax.accumulate(self._latest[joined])

        is_missing = ~np.isfinite(self._data[:, joined].sum(axis=0))
        passed_edges = np.searchsorted(self._edges, latest + 0.5 / self._setup.sfreq)
        origin = self._first + joined.start + 1
        cuts = np.diff(is_missing) | (np.diff(passed_edges) > 0)
        self._cuts += (origin + np.flatnonzero(cuts)).tolist()
        clock_cuts = np.diff(np.isnan(self._stamps[joined]))
        self._clock_cuts += (origin + np.flatnonzero(clock_cuts)).tolist()
        self._end += len(stamps)

    def close(self) -> None:
        """No more EEG will come."""
        self._append(*self._padder.finish())
        self._closed = True

    def take(self, time: float) -> Epoch | None:
        """The epoch of a word that began at `time` on the session clock."""
        delay, half_sample = self._filter.delay, 0.5 / self._setup.sfreq
        latest = self._latest[: self._end - self._first]
        near = self._first + int(np.searchsorted(latest, time - half_sample))
        margin = max(self._fit_samples, 2 * (self._before + delay))
        if near < self._furthest - self._slack:
            return Epoch(Status.OUT_OF_ORDER)
        self._furthest = max(self._furthest, near)
        self._needed_from = max(self._needed_from, near - margin - self._slack)
        horizon = near + self._after + delay
        if horizon > self._end and not self._closed:
            return None
        if near == self._end or (near == 0 and time < latest[0] - half_sample):
            return Epoch(Status.OUTSIDE_RECORDING)

        low, high = self._stretch(self._clock_cuts, near)
        fitted = range(max(low, near - self._fit_samples), min(high, horizon))
        stamps = self._stamps[fitted.start - self._first : fitted.stop - self._first]
        sample = sample_at(time, stamps, fitted.start)
        if low and sample < low:  # a long gap is padded only in part, so the line overshoots it
            sample = max(sample, self._stretch(self._clock_cuts, low - 1)[0])
        start, stop = sample - self._before, sample + self._after
        if stop + delay > self._end and not self._closed:
            return None
        if not 0 <= sample < self._end:
            return Epoch(Status.OUTSIDE_RECORDING)
        if start < 0 or stop > self._end:
            return Epoch(Status.OUTSIDE_RECORDING, sample)
        if fault := self._fault(start, stop, low, high):
            return Epoch(fault, sample)

        data = self._cleaned(start, stop)
        if (worst := self.rule.step(data)) is not None:
            return Epoch(Status.AMPLITUDE, sample, worst_channel=worst)
        baseline = data[:, self._baseline].mean(axis=1, keepdims=True) if self._baseline else 0.0
        return Epoch(Status.USED, sample, data - baseline)

    def _fault(self, start: int, stop: int, clock_start: int, clock_stop: int) -> Status | None:
        if start < clock_start or stop > clock_stop:
            return Status.GAP
        span = slice(start - self._first, stop - self._first)
        raw, stamps, bad = self._data[:, span], self._stamps[span], self._setup.bad_spans
        if self._stretch(self._cuts, start)[1] < stop or not math.isfinite(raw[:, 0].sum()):
            return Status.GAP if np.isfinite(raw).all() else Status.NOT_FINITE
        if np.any((bad[:, 0] < stamps[-1] + 0.5 / self._setup.sfreq) & (bad[:, 1] > stamps[0])):
            return Status.ANNOTATED_BAD
        if self._flat_samples > 1:
            moves = np.flatnonzero(np.diff(raw).any(axis=0))
            if np.diff(moves, prepend=-1, append=stop - start - 1).max() >= self._flat_samples:
                return Status.FLAT
        return None

    def _cleaned(self, start: int, stop: int) -> np.ndarray:
        offset = start - self._filtered_from
        if offset < 0 or stop - self._filtered_from > self._filtered.shape[1]:
            delay = self._filter.delay
            low, high = self._stretch(self._cuts, start)
            complete = high if high < self._end or self._closed else high - delay
            longest = min(_BLOCK_DELAYS * delay, MAX_VALUES_PER_WORD // len(self._data))
            block_stop = max(stop, min(complete, start + longest))
            low = max(low, start - delay)
            stretch = self._data[:, low - self._first : high - self._first]
            filtered = self._filter.apply(stretch, start - low, block_stop - low)
            self._filtered = self._setup.spatial @ filtered if self._mixes else filtered
            self._filtered_from, offset = start, 0
        return self._filtered[:, offset : offset + stop - start]

    def _stretch(self, cuts: list[int], sample: int) -> tuple[int, int]:
        index = bisect_right(cuts, sample)
        return cuts[index - 1], cuts[index] if index < len(cuts) else self._end

    def _make_room(self, count: int) -> None:
        if self._end + count - self._first <= len(self._stamps):
            return
        kept = slice(self._needed_from - self._first, self._end - self._first)
        size = max(2 * (kept.stop - kept.start) + count, len(self._stamps))

        def moved(old: np.ndarray) -> np.ndarray:
            new = old if old.shape[-1] == size else np.empty((*old.shape[:-1], size))
            new[..., : kept.stop - kept.start] = old[..., kept]
            return new

        self._data, self._stamps, self._latest = map(
            moved, (self._data, self._stamps, self._latest)
        )
        self._first = self._needed_from
