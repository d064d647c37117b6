"""Sessions of real background EEG at the real Alice onsets, with simulated predictors."""

import mne
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from parsewave.stats.monitor import Evidence
from tests.support import ALICE_TABLE, DATA

SFREQ = 160
WINDOWS = [
    (["Cpz.", "Cp1.", "Cp2.", "Cz..", "Pz.."], 0.3, 0.5),
    (["Pz..", "P1..", "P2..", "Poz."], 0.6, 0.7),
    (["Fz..", "F1..", "F2..", "Afz.", "Fpz."], 0.2, 0.4),
]


def background(rng, n_sessions):
    """(words, sessions) baseline-corrected window means, blinks and all; and the real controls."""
    paths = sorted((DATA / "eeg/eegmmidb").glob("*.edf"))
    with mne.use_log_level("error"):
        raws = [mne.io.read_raw(p, preload=True).crop(0, 124).filter(0.5, 40) for p in paths]
    table = pd.read_csv(ALICE_TABLE).fillna({"LogFreq_Next": 0})
    lengths = table.groupby("Segment").offset.max().to_numpy()
    table["time"] = table.onset + (np.cumsum(lengths) - lengths)[table.Segment - 1]
    table = table[table.IsLexical > 0]
    eeg = np.empty((len(table), n_sessions))
    for number, (channels, start, end) in enumerate(WINDOWS):
        signal = np.concatenate([raw.get_data(channels).mean(axis=0) for raw in raws])
        sums, own = np.cumsum(np.tile(signal, 3)), eeg[:, number :: len(WINDOWS)]
        shifts = SFREQ + rng.integers(len(signal), size=own.shape[1])
        onsets = np.round(table.time.to_numpy() * SFREQ).astype(int)[:, np.newaxis] + shifts
        spans = np.round(SFREQ * np.array([[start, end], [-0.1, 0]])).astype(int)
        window, baseline = ((sums[onsets + b] - sums[onsets + a]) / (b - a) for a, b in spans)
        own[:] = window - baseline
    controls = ["Sentence", "Position", "LogFreq", "LogFreq_Prev", "LogFreq_Next", "SndPower"]
    return eeg, table[controls].to_numpy()


def watch(seed, n_sessions, final_z, autocorrelation):
    """Each session's highest e-value, its final least-squares z, and its largest z on the way."""
    rng = np.random.default_rng(seed)
    eeg, controls = background(rng, n_sessions)
    target = lfilter([1], [1, -autocorrelation], rng.exponential(size=eeg.shape) - 1, axis=0)
    design = np.column_stack([np.ones(len(eeg)), controls])

    def cleared(values, n=None):
        return values[:n] - design[:n] @ np.linalg.lstsq(design[:n], values[:n])[0]

    def z_after(n):
        x, y = cleared(target, n), cleared(eeg, n)
        r = (x * y).sum(axis=0) / np.linalg.norm(x, axis=0) / np.linalg.norm(y, axis=0)
        return r * np.sqrt((n - 8) / (1 - r * r))

    eeg += final_z * target * cleared(eeg).std(axis=0) / np.linalg.norm(cleared(target), axis=0)
    evidence = Evidence(n_sessions, controls.shape[1])
    for row, x, y in zip(controls, target, eeg, strict=True):
        evidence.step(np.repeat(row[:, np.newaxis], n_sessions, axis=1), x, y)
    peeked = np.max([np.abs(z_after(n)) for n in range(20, len(eeg), 50)], axis=0)
    return evidence.highest, z_after(len(eeg)), peeked
