"""From raw timestamps to sample numbers: gaps, and the sample at which a word falls.

Amplifiers run off their nominal rate and their stamps jitter, so neither counting samples nor
the nearest stamp will do. A straight line through the stamps around each word does.
"""

import numpy as np

from parsewave.eeg.timeline import fit_period, gapless

_JUDGING_SECONDS, _MEASURING_SECONDS = 0.5, 4.0
_ALWAYS_A_GAP_SECONDS = 0.1
_LONGEST_PADDING_SECONDS = 60.0


class GapPadder:
    """Puts NaN rows where samples were lost, so that a row's number is its sample in the record.

    A gap is a step in the stamps that lasts; jitter is one that does not. Only after a suspect
    step are samples held back, for the half second that it takes to tell which it is. A gap
    amid jitter takes a few seconds more to measure.
    """

    def __init__(self, sfreq: float) -> None:
        self._period = 1 / sfreq
        self._window = max(round(_JUDGING_SECONDS * sfreq), 2)
        self._long_window = round(_MEASURING_SECONDS * sfreq)
        self._recent = np.zeros(0)  # the last stamps passed on, since the last gap
        self._held = np.zeros((0, 0)), np.zeros(0)
        self._jitter, self._jitter_valid_for = 0.0, 0

    def step(self, data: np.ndarray, stamps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(samples, channels) and (samples,) in; the same out, with padding."""
        if len(self._held[1]):
            data, stamps = np.vstack([self._held[0], data]), np.append(self._held[1], stamps)
        return self._pass_on(data, stamps, last=False)

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """The samples that were still held back."""
        return self._pass_on(*self._held, last=True)

    def _pass_on(
        self, data: np.ndarray, stamps: np.ndarray, last: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        n_recent = len(self._recent)
        known = np.append(self._recent, stamps)
        steps = np.diff(known, prepend=known[:1] - self._period) - self._period
        valid_until = n_recent + self._jitter_valid_for
        start, end, gaps = 0, len(known), {}
        suspects = n_recent + np.flatnonzero(np.abs(steps[n_recent:]) > self._period / 2)
        for index in suspects.tolist():
            if index < valid_until and abs(steps[index]) < self._jitter:
                continue
            if index + self._window > len(known) and not last:
                end = index
                break
            before = known[max(start, index - self._window) : index]
            shift, jitter = self._judge(before, known[index : index + self._window])
            is_gap = abs(shift) > max(self._period / 2, 2 * jitter) and steps[index] / shift > 0.5
            is_blurred = is_gap and jitter > self._period / 8
            if is_blurred and index + self._long_window > len(known) and not last:
                end = index
                break
            self._jitter, valid_until = jitter, index + self._window
            if is_gap:
                # Another gap within the window would inflate the shift, but not the step.
                lost = min(shift, steps[index] + 2 * jitter)
                if is_blurred:
                    before = known[max(start, index - self._long_window) : index]
                    closer = self._measure(before, known[index : index + self._long_window])
                    lost = closer if abs(closer - lost) < 2 * jitter else lost
                usual = 0 < lost <= _LONGEST_PADDING_SECONDS
                gaps[index - n_recent] = max(round(lost / self._period), 1) if usual else 1
                start = index
        self._recent = known[start:end][-self._long_window :]
        self._jitter_valid_for = valid_until - end
        count = end - n_recent
        self._held = data[count:], stamps[count:]
        if not gaps:
            return data[:count], stamps[:count]
        rows = np.repeat(list(gaps), list(gaps.values()))
        return np.insert(data[:count], rows, np.nan, 0), np.insert(stamps[:count], rows, np.nan)

    def _judge(self, before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
        """How far the stamps after a step have moved from those before it; and their jitter."""
        lateness = np.append(before, after) - np.arange(len(before) + len(after)) * self._period
        early, late = (
            np.percentile(part, [25, 50, 75]) for part in np.split(lateness, [len(before)])
        )
        spread = early[2] - early[0] if len(before) == self._window else late[2] - late[0]
        return late[1] - early[1], min(spread, _ALWAYS_A_GAP_SECONDS / 2)

    def _measure(self, before: np.ndarray, after: np.ndarray) -> float:
        """The samples lost between two stretches, as seconds at the nominal rate."""
        before, after = gapless(before, self._period)[-1], gapless(after, self._period)[0]
        period, _ = fit_period([before, after], self._period)
        apart = (after.mean() - before.mean()) / period if period > 0 else np.inf
        return float(apart - (len(before) + len(after)) / 2) * self._period


def padded_stamps(stamps: np.ndarray, sfreq: float) -> np.ndarray:
    """A whole recording's, with NaN for each sample that was lost."""
    padder = GapPadder(sfreq)
    return np.append(padder.step(np.zeros((len(stamps), 0)), stamps)[1], padder.finish()[1])


def sample_at(time: float, stamps: np.ndarray, first_sample: int) -> int:
    """The sample nearest to `time` on the least-squares line through gapless stamps."""
    middle = (len(stamps) - 1) / 2
    position, lateness = np.arange(len(stamps)) - middle, stamps - time
    rise = (position * lateness).sum()
    if not rise > 0:
        return first_sample
    exact = first_sample + middle - lateness.mean() * (position * position).sum() / rise
    # Rounding twice keeps a time that is halfway between two samples from depending on noise.
    return round(round(float(exact), 6))
