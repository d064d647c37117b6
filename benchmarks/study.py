"""The paper's whole analysis on a simulated study of its size, beside a plain MNE script.

    python -m benchmarks.study FOLDER [--only simulate|analyze|bare|plain]

It writes 5 GB to FOLDER. The plain script would take hours, so a few of each of its steps are
timed and multiplied up.
"""

import argparse
import shutil
import time
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from benchmarks.timing import seconds, timed_command
from parsewave.pipelines.analyze import run_analysis
from parsewave.pipelines.study import study_config
from tests.support import ALICE_TABLE, read_csv, sets

# 1.1 times the noise in a listener's coefficient, which gives an expected group t of 6.
EFFECTS = {
    "alice_rnng_k200_surprisal": ("early_frontal", 0.6e-6),
    "alice_rnng_k200_distance": ("late_posterior", 0.6e-6),
}
CONTROLS = ["sentence", "position", "log_freq", "log_freq_prev", "log_freq_next"]
N_LISTENERS, N_TARGETS, N_MIXED_MODELS = 33, 49, 24 * 3


def simulate(folder):
    effects = ", ".join(
        f'{{target = "{target}", response = "{response}", volts_per_sd = {volts}}}'
        for target, (response, volts) in EFFECTS.items()
    )
    settings = sets(
        "parser.models=alice_rnng", "simulation.seed=1", f"simulation.effects=[{effects}]"
    )
    layout = ["--layout", "alice", "--words", ALICE_TABLE, "--participants", N_LISTENERS]
    print("simulate:", timed_command("simulate", *layout, *settings, "--out", folder / "study"))


def analyze(folder):
    run = ["analyze", folder / "study", "--config", "alice"]
    print("Everything, parsing included (s, GB):", timed_command(*run, "--out", folder / "all"))
    print("Again, from the cache:", timed_command(*run, "--out", folder / "all"))
    one_beam = sets("parser.k=200", f"roi.targets={','.join(EFFECTS)}")
    timed_command(*run, *one_beam, "--out", folder / "k200")
    for name in ("all", "k200"):
        clusters = read_csv(folder / name / "clusters.csv").drop(columns="channels")
        print(clusters[clusters.target.isin(EFFECTS)].groupby("target").head(1).to_string())
    for target in EFFECTS:
        betas = [
            mne.read_evokeds(path, target, verbose="error")
            for path in folder.glob("all/*/betas-ave.fif")
        ]
        data = np.array([evoked.data for evoked in betas])
        t = data.mean(axis=0) / np.maximum(data.std(axis=0, ddof=1), 1e-30) * len(data) ** 0.5
        channel, sample = np.unravel_index(t.argmax(), t.shape)
        print(
            f"{target}: peak t {t.max():.1f} at channel {betas[0].ch_names[channel]}, "
            f"{betas[0].times[sample]:.3f} s"
        )


def bare(folder):
    """What the plain script does: given the metrics, with no ICA, and ending with the tests."""
    shutil.copytree(
        folder / "all/.cache", folder / "bare/.cache", ignore=shutil.ignore_patterns("[cpr]*")
    )
    shutil.copy(folder / "all/analysis.json", folder / "bare")
    config, ends = study_config(folder / "study", "alice", ["eeg.ocular=none"]), {}
    started = time.perf_counter()
    run_analysis(
        *(folder / "study", folder / "bare", config),
        on_progress=lambda stage, done, total: ends.update({stage: time.perf_counter() - started}),
    )
    print("Seconds to the end of each stage:", ends)


def plain(folder):
    """Given the metrics, and with no ICA or overlap correction."""
    words = read_csv(folder / "all/S01/words.csv").query(
        "status == 'used' and word_class == 'content'"
    )
    kept = {}

    def prepare():
        raw = mne.io.read_raw(folder / "study/S01.vhdr", preload=True).drop_channels("VEOG")
        raw.add_reference_channels("29").set_eeg_reference(["25", "29"]).filter(0.5, 40)
        events = [[int(sample), 0, 1] for sample in words["sample"]]
        kept["epochs"] = mne.Epochs(raw, events, 1, -0.3, 1, (-0.1, 0), preload=True)

    def regress():
        design = words[[*CONTROLS, "alice_rnng_k200_distance"]].assign(intercept=1)
        mne.stats.linear_regression(kept["epochs"], design.to_numpy(), list(design))

    betas = [
        mne.read_evokeds(path, "alice_lstm_surprisal").crop(0)
        for path in folder.glob("all/*/betas-ave.fif")
    ]
    adjacency, _ = mne.channels.find_ch_adjacency(betas[0].info, "eeg")
    X = np.array([evoked.data.T for evoked in betas])
    trials = pd.concat([words.assign(listener=n) for n in range(N_LISTENERS)], ignore_index=True)
    trials["y"] = np.random.default_rng(0).normal(trials.listener % 3, 10)
    formula = "y ~ " + " + ".join([*CONTROLS, "alice_lstm_surprisal", "alice_rnng_k200_distance"])
    steps = {
        "read, filter, epoch": (prepare, N_LISTENERS),
        "linear_regression": (regress, N_LISTENERS * N_TARGETS),
        "cluster test": (
            lambda: mne.stats.spatio_temporal_cluster_1samp_test(
                X, n_permutations=1000, adjacency=adjacency, n_jobs=-1
            ),
            N_TARGETS,
        ),
        "mixed model": (
            lambda: smf.mixedlm(formula, trials, groups="listener").fit(reml=False),
            N_MIXED_MODELS,
        ),
    }
    total = 0
    for name, (work, count) in steps.items():
        took = seconds(work, 2)
        total += took * count
        print(f"{name}: {took:.2f} s x {count}")
    print(f"The plain script: {total:.0f} s")


def main():
    options = argparse.ArgumentParser()
    options.add_argument("folder", type=Path)
    options.add_argument("--only", choices=["simulate", "analyze", "bare", "plain"])
    chosen = options.parse_args()
    mne.set_log_level("error")
    for step in (simulate, analyze, bare, plain):
        if chosen.only in (None, step.__name__):
            step(chosen.folder)


if __name__ == "__main__":
    main()
