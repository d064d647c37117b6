"""Puts the timestamps of several senders, whose clocks differ, drift and jump, on one clock.

That is the session clock: the recording machine's own, which never jumps. Times are seconds.
"""

import math
from array import array
from collections import deque

import numpy as np

RESET_SECONDS = 1.0
"""Two offsets further apart than this belong to different clocks."""
FOREIGN_SECONDS = 3600.0
"""A stamp this far from its arrival was not made by the clock whose offset is known."""

_OFFSETS_FITTED_SECONDS, _SLOPE_NEEDS_SECONDS, _SLEW_SECONDS = 60.0, 10.0, 6.0
_BACKWARD_SECONDS, _FORWARD_SECONDS = 0.5, 2.0
_BEFORE_JUMP_SECONDS, _AFTER_JUMP_SECONDS = 30.0, 10.0
_SAME_LATENESS_SECONDS = 0.25
_PAUSE_SECONDS = 0.1


class SenderClock:
    """What to add to one sender's stamps, from LSL's measurements of its offset.

    A measurement bends the curve only from a little later on. So stamps that are already placed
    never move, none is given a step, and a file gives the same times as a live stream.
    """

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque()
        self._knots, self._offsets = array("d"), array("d")

    def measure(self, stamp: float, offset: float) -> None:
        """`stamp` is the sender's clock at the measurement."""
        if self._recent and abs(offset - self._recent[-1][1]) > RESET_SECONDS:
            self._recent.clear()
            del self._knots[:], self._offsets[:]
        if self._recent and stamp <= self._recent[-1][0]:
            return
        self._recent.append((stamp, offset))
        while stamp - self._recent[0][0] > _OFFSETS_FITTED_SECONDS:
            self._recent.popleft()
        stamps, offsets = np.array(self._recent).T
        slope, half = 0.0, len(stamps) // 2
        if stamp - stamps[0] >= _SLOPE_NEEDS_SECONDS:
            slope = np.median((offsets[-half:] - offsets[:half]) / (stamps[-half:] - stamps[:half]))
        self._knots.append(stamp + _SLEW_SECONDS)
        self._offsets.append(np.median(offsets + slope * (stamp + _SLEW_SECONDS - stamps)))

    def synchronise(self, stamps: np.ndarray) -> np.ndarray:
        if not self._knots:
            return stamps
        return np.asarray(stamps + np.interp(stamps, self._knots, self._offsets))


class Timeline:
    """Carries the EEG's synchronised stamps across jumps that no offset explains.

    After a jump, samples are held for the seconds that it takes to average out their jitter.
    """

    def __init__(self, sfreq: float) -> None:
        self.resets: list[float] = []
        """The time of the first sample after each jump."""
        self._period, self._window = 1 / sfreq, max(round(_AFTER_JUMP_SECONDS * sfreq), 2)
        self._n_kept = round(_BEFORE_JUMP_SECONDS * sfreq)
        self._shift, self._shifts = 0.0, [0.0]
        self._held = np.zeros((2, 0))  # stamps, and when they arrived
        self._past: deque[np.ndarray] = deque()  # the same, with times in place of stamps
        self._n_past = 0

    def step(self, stamps: np.ndarray, arrived: float = math.nan) -> np.ndarray:
        """The times of the next samples, as far as they are settled. A file has no `arrived`."""
        self._held = np.hstack([self._held, [stamps, np.full(len(stamps), arrived)]])
        return self._settle(last=False)

    def finish(self) -> np.ndarray:
        return self._settle(last=True)

    def place(self, stamp: float, near: float) -> float:
        """Another stream's synchronised stamp. Its clock may have jumped with the EEG's, or not."""
        return stamp + min(self._shifts, key=lambda shift: abs(stamp + shift - near))

    def _settle(self, last: bool) -> np.ndarray:
        settled = [np.zeros(0)]
        while count := self._held.shape[1]:
            jumps = self._jumps()
            end = int(np.argmax(jumps[1:])) + 1 if jumps[1:].any() else count
            if jumps[0]:
                if end == count < self._window and not last:
                    break
                self._cross_jump(*self._held[:, : min(end, self._window)])
            done, self._held = self._held[:, :end] + [[self._shift], [0]], self._held[:, end:]
            settled.append(done[0])
            self._past.append(done[:, -self._n_kept :])
            self._n_past += self._past[-1].shape[1]
            while self._n_past - self._past[0].shape[1] >= self._n_kept:
                self._n_past -= self._past.popleft().shape[1]
        return np.concatenate(settled)

    def _jumps(self) -> np.ndarray:
        before = self._past[-1][:, -1:] - [[self._shift], [0]] if self._past else self._held[:, :1]
        steps, waits = np.diff(self._held, prepend=before)
        allowed = np.where(np.isnan(waits), FOREIGN_SECONDS, waits + _FORWARD_SECONDS)
        jumps = (steps < -_BACKWARD_SECONDS) | (steps > allowed + self._period)
        jumps[0] |= not self._past and abs(before[1, 0] - before[0, 0]) > FOREIGN_SECONDS
        return np.asarray(jumps)

    def _cross_jump(self, stamps: np.ndarray, arrived: np.ndarray) -> None:
        shift = self._bridge(stamps, arrived) if self._past else float(np.min(arrived - stamps))
        if shift != self._shift:
            self.resets.append(float(stamps[0] + shift))
            self._shift = shift
            self._shifts += [shift] * (shift not in self._shifts)

    def _bridge(self, stamps: np.ndarray, arrived: np.ndarray) -> float:
        times, came = np.hstack(self._past)[:, -self._n_kept :]
        span, lateness = times[-1] - times[0], np.min(came - times)
        is_paced = abs(came[-1] - came[0] - span) < 0.25 * span + _PAUSE_SECONDS

        def later_by(shift: float) -> float:
            return float(np.min(arrived - stamps - shift) - lateness) if is_paced else math.nan

        for shift in (self._shift, *self._shifts):
            if abs(later_by(shift)) < _SAME_LATENESS_SECONDS:
                return shift
        if not is_paced and 0 < stamps[0] + self._shift - times[-1] < FOREIGN_SECONDS:
            return self._shift  # only a gap
        # The samples go on without a break, unless their arrival shows one.
        before, after = gapless(times, self._period)[-1], gapless(stamps, self._period)[0]
        period, _ = fit_period([before, after], self._period)
        shift = before.mean() + period * (len(before) + len(after)) / 2 - after.mean()
        return float(shift + later_by(shift) if later_by(shift) > _PAUSE_SECONDS else shift)


def gapless(stamps: np.ndarray, period: float) -> list[np.ndarray]:
    """The stretches between NaNs and plain gaps."""
    breaks = np.flatnonzero(~(np.abs(np.diff(stamps) - period) < _PAUSE_SECONDS)) + 1
    return [part for part in np.split(stamps, breaks) if len(part) and not np.isnan(part[0])]


def fit_period(stretches: list[np.ndarray], nominal: float) -> tuple[float, float]:
    """The slope that the stretches' least-squares lines share, and the spread about them."""
    positions = [np.arange(len(part)) - (len(part) - 1) / 2 for part in stretches]
    position = np.concatenate([np.zeros(0), *positions])
    if not position.any():
        return nominal, 0.0
    lateness = np.concatenate([part - part.mean() for part in stretches])
    period = float(position @ lateness / (position @ position))
    return period, float(np.std(lateness - period * position))
