"""Small simulated studies, taken through the same statistics as `analyze`."""

import numpy as np
from scipy import ndimage, signal

from parsewave.stats.draws import Cell, over_participants, over_words
from parsewave.stats.group_settings import STUDY_THRESHOLD, ClusterSettings
from parsewave.stats.regression import Regression
from parsewave.stats.terms import Term
from parsewave.stats.verdict import examine_clusters, examine_region, judge

N_LISTENERS, N_WORDS, N_TIMES, N_CHANNELS, N_DRAWS = 12, 240, 25, 8, 240
SETTINGS = ClusterSettings(threshold=STUDY_THRESHOLD)
ADJACENCY = np.eye(N_CHANNELS, k=1)
REGIONS = [(slice(5, 10), slice(0, 4)), (slice(15, 19), slice(4, 8))]


def simulated_verdicts(seed, story_locked=0.3, effect=0.0):
    """For clusters and for regions, a verdict per target. Epochs overlap, predictors are
    autocorrelated and correlated, each listener lacks a tenth of the words, and `story_locked`
    of the EEG's variance is the same for everyone."""
    rng = np.random.default_rng(seed)
    onsets = np.cumsum(rng.integers(4, 14, N_WORDS))
    series = signal.lfilter([1], [1, -0.7], rng.standard_normal((N_WORDS, 6)), axis=0)
    controls = np.column_stack([np.arange(N_WORDS) // 20, series[:, :2]])
    targets = series[:, 3:] + 0.5 * series[:, [1]] + 0.7 * series[:, [2]]

    def epochs():
        noise = rng.standard_normal((onsets[-1] + N_TIMES, N_CHANNELS))
        noise = ndimage.gaussian_filter1d(signal.lfilter([1], [1, -0.9], noise, axis=0), 1, axis=1)
        return noise[onsets[:, None] + np.arange(N_TIMES)] - noise[onsets - 1][:, None]

    shared = np.sqrt(story_locked) * epochs()
    shared[:, *REGIONS[0]] += effect * targets[:, 0, None, None]
    terms = [Term(str(n), f"x{n}", ["a", "b", "c"]) for n in range(3)]
    betas, counts, total = [], np.zeros(N_WORDS), np.zeros_like(shared)
    for _ in range(N_LISTENERS):
        used = rng.random(N_WORDS) > 0.1
        eeg = (shared + np.sqrt(1 - story_locked) * epochs())[used]
        regression = Regression(terms, N_TIMES * N_CHANNELS)
        regression.step(np.hstack([controls, targets])[used], eeg.reshape(len(eeg), -1))
        betas.append([fit.beta.reshape(eeg.shape[1:]) for fit in regression.fits().values()])
        counts[used] += 1
        total[used] += eeg - eeg.mean(axis=0)

    def draws(values, mean_eeg, target):
        everyone = np.ones(N_LISTENERS, bool)
        cell = Cell(target, controls, counts, mean_eeg)
        return over_participants(values, everyone, None, N_DRAWS, seed), over_words(
            [[cell]], N_DRAWS
        )

    clusters, regions, mean = [], [], total / np.maximum(counts, 1)[:, None, None]
    for values, target in zip(np.swapaxes(betas, 0, 1), targets.T, strict=True):
        found = examine_clusters(
            *draws(values, mean, target), np.arange(N_TIMES), ADJACENCY, SETTINGS
        )
        clusters.append((found.subjects, found.words))
        for region in REGIONS:
            averaged = (part[:, *region].mean(axis=(1, 2))[:, None] for part in (values, mean))
            regions.append(examine_region(*draws(*averaged, target))[1:])
    return judge([clusters, regions])


def any_below(verdicts, kind):
    return any((getattr(verdict, kind) < 0.05).any() for verdict in verdicts)
