"""Session records, checked without parsewave."""

import mne
import numpy as np

from tests.support import read_csv

CONTROLS = ["sentence", "position", "log_freq", "log_freq_prev", "log_freq_next", "sound_power"]


def read_evokeds(path):
    return {evoked.comment: evoked for evoked in mne.read_evokeds(path, verbose="error")}


def error_against_mne(out, raw):
    """The largest difference of any coefficient or standard error, over its fit's largest."""
    words, worst = read_csv(out / "words.csv"), 0.0
    betas, stderrs = read_evokeds(out / "betas-ave.fif"), read_evokeds(out / "stderr-ave.fif")
    with mne.use_log_level("error"):
        raw = raw.copy().load_data().filter(0.5, 40)
        for name, beta in betas.items():
            word_class, _, target = name.rpartition("/")
            used = words[(words.status == "used") & (words.word_class == (word_class or "content"))]
            events = [[int(sample) + raw.first_samp, 0, 1] for sample in used["sample"]]
            epochs = mne.Epochs(raw, events, 1, -0.3, 1, (-0.1, 0), beta.ch_names, preload=True)
            assert len(epochs) == len(used) == beta.nave
            design = used[[c for c in CONTROLS if c in used and used[c].nunique() > 1] + [target]]
            design = (design - design.mean()).assign(intercept=1)
            fit = mne.stats.linear_regression(epochs, design.to_numpy(), list(design))[target]
            for ours, theirs in ((beta, fit.beta), (stderrs[name], fit.stderr)):
                np.testing.assert_allclose(ours.times, theirs.times, atol=1e-6)
                worst = max(
                    worst, np.abs(ours.data - theirs.data).max() / np.abs(theirs.data).max()
                )
    return worst
