"""Each command and Python call, cold and warm, small and large, beside a baseline.

    python -m benchmarks.commands [NAME …]

Cold has an empty numba cache. A large input is ten times the small one. A baseline is a plain
script that does the job with MNE where there is one; else it is the floor of starting Python and
importing the libraries that the job needs.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import mne
import numpy as np
import pandas as pd
import soundfile

from benchmarks.timing import seconds, timed
from tests.live import lab
from tests.support import DATA, command, read_csv, sets

MNE_FIT = """
import sys, mne, pandas as pd
mne.set_log_level("error")
raw, words = mne.io.read_raw(sys.argv[1], preload=True).filter(0.5, 40), pd.read_csv(sys.argv[2])
report = mne.Report()
for _, own in words.groupby("word_class"):
    events = [[round(onset * raw.info["sfreq"]), 0, 1] for onset in own.onset]
    epochs = mne.Epochs(raw, events, 1, -0.3, 1, (-0.1, 0), preload=True)
    for target in ("rnng_k200_distance", "rnng_k200_surprisal"):
        design = own[[target, "onset"]].assign(intercept=1).to_numpy()[epochs.selection]
        beta = mne.stats.linear_regression(epochs, design, [target, "onset", "1"])[target].beta
        report.add_figure(beta.plot_joint(times=[0.1, 0.3, 0.5, 0.7, 0.9], show=False), target)
report.save(sys.argv[3] + ".html", open_browser=False, overwrite=True)
"""
MNE_CLUSTER = """
import sys, mne, numpy as np
mne.set_log_level("error")
pairs = [mne.read_evokeds(path, ["Violation", "Control"]) for path in sys.argv[1:]]
waves = [mne.combine_evoked(pair, [1, -1]).pick("eeg").crop(0) for pair in pairs]
adjacency, _ = mne.channels.find_ch_adjacency(waves[0].info, "eeg")
X = np.array([wave.data.T for wave in waves])
mne.stats.spatio_temporal_cluster_1samp_test(X, n_permutations=1000, adjacency=adjacency, n_jobs=-1)
report = mne.Report()
report.add_figure(mne.grand_average(waves).plot_joint(show=False), "mean")
report.save("mne.html", open_browser=False, overwrite=True)
"""
CALLS = """
import sys, numpy as np, parsewave
text, times = open("1.txt", encoding="utf-8").read(), int(sys.argv[2])
X = np.random.default_rng(0).normal(size=(30 * times, 500, 61))
chain = np.eye(61, k=1) + np.eye(61, k=-1)
call = {
    "load_model": lambda: parsewave.load_model("rnng").parser(20 * times).step("the"),
    "metrics": lambda: parsewave.metrics(text * times),
    "cluster_test": lambda: parsewave.cluster_test(X, chain),
    "analyze": lambda: parsewave.analyze(f"study{times}", "out"),
}[sys.argv[1]]
if __name__ == "__main__":
    call()
"""


def python(code, *arguments):
    return [sys.executable, "-c", code, *map(str, arguments)]


def importing(modules):
    return f"import {modules}", lambda n: python(f"import {modules}")


def prepare(times):
    text, table = (
        (lab.STORY / "story.txt").read_text("utf-8"),
        read_csv(lab.STORY / "story_words.csv"),
    )
    Path(f"{times}.txt").write_text(text * times, "utf-8")
    sentences = " ".join(text.split()).split(". ")[: 2 * times]
    Path(f"{times}-lines.txt").write_text("\n".join(sentences), "utf-8")
    sound, rate = soundfile.read(lab.STORY / "story.ogg", dtype="int16")
    soundfile.write(f"{times}.wav", np.tile(sound, times), rate)
    length = len(sound) / rate
    repeats = (table.assign(onset=table.onset + n * length) for n in range(times))
    pd.concat(repeats).to_csv(f"{times}.csv", index=False)
    info = mne.create_info(mne.channels.make_standard_montage("biosemi64").ch_names, 500.0, "eeg")
    noise = np.random.default_rng(0).normal(0, 1e-5, (64, round(500 * (length * times + 2))))
    raw = mne.io.RawArray(noise, info, verbose="error").set_montage("biosemi64")
    raw.save(f"{times}_raw.fif", verbose="error")
    trees = (DATA / "treebanks/gum/dev.ptb").read_text("utf-8").split("\n\n")
    Path(f"{times}.ptb").write_text("\n\n".join(trees[: 40 * times]), "utf-8")
    for number, path in enumerate(sorted(DATA.glob("eeg/n400/*-ave.fif"))[:12] * times):
        Path(f"ave{times}").mkdir(exist_ok=True)
        shutil.copy(path, f"ave{times}/{number}-ave.fif")
    run = command("simulate", "--participants", 3 * times, "--out", f"study{times}")
    subprocess.run(run, check=True, capture_output=True)


def cases():
    """By name: the command for a size, the baseline's name, and the baseline for a size."""
    out, numba = ["--out", "out"], importing("numba, wordfreq")
    plain = ("MNE script", lambda n: python(MNE_FIT, f"{n}_raw.fif", f"{n}.csv", "mne"))

    def replay(n, *more):
        return command(
            "replay", f"{n}_raw.fif", "--words", f"{n}.csv", "--speed", "max", *more, *out
        )

    def averages(n):
        return sorted(Path(f"ave{n}").iterdir())

    ours = {
        "--help": (lambda n: command("--help"), *importing("numpy")),
        "doctor": (lambda n: command("doctor"), *importing("mne_lsl, numba")),
        "demo": (lambda n: command("demo", "--speed", "max", *out), *importing("mne_lsl, numba")),
        "parse": (lambda n: command("parse", f"{n}-lines.txt"), *numba),
        "metrics": (lambda n: command("metrics", f"{n}.txt", "--out", "out.csv"), *numba),
        "align": (
            lambda n: command("align", f"{n}.wav", "--text", f"{n}.txt", "--out", "out.csv"),
            *importing("pocketsphinx, wordfreq"),
        ),
        "replay, no model": (lambda n: replay(n, *sets("parser.models=[]")), *plain),
        "replay": (replay, *plain),
        "cluster": (
            lambda n: command(
                "cluster", *averages(n), "--condition", "Violation", "--minus", "Control", *out
            ),
            "MNE script",
            lambda n: python(MNE_CLUSTER, *averages(n)),
        ),
        "simulate": (
            lambda n: command("simulate", "--participants", 3 * n, *out),
            *importing("mne_bids, numba"),
        ),
        "analyze": (lambda n: command("analyze", f"study{n}", *out), *importing("mne_bids, numba")),
        "train": (
            lambda n: command("train", "rnng", f"{n}.ptb", "--epochs", 1, *out),
            *importing("torch"),
        ),
        "evaluate": (lambda n: command("evaluate", f"{n}.ptb", "--k", 20), *importing("torch")),
    }
    return ours | {
        f"parsewave.{name}": (lambda n, name=name: python(CALLS, name, n), *importing("numba"))
        for name in ("load_model", "metrics", "cluster_test", "analyze")
    }


def run(arguments, **environment):
    shutil.rmtree("out", ignore_errors=True)
    Path("out.csv").unlink(missing_ok=True)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return timed(arguments, env=os.environ | environment, **quiet)


def main(names=()):
    home = Path.cwd()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(1), prepare(10)
        print(
            "| Path | Cold, s | Small, s | Large, s | Small, large, GB | Baseline | Its small, "
            "large, s |"
        )
        for name, (ours, baseline, theirs) in cases().items():
            if names and name not in names:
                continue
            with TemporaryDirectory() as cache:
                cold, small = (run(ours(1), NUMBA_CACHE_DIR=cache) for _ in range(2))
                has_sizes = ours(1) != ours(10)
                large = run(ours(10), NUMBA_CACHE_DIR=cache) if has_sizes else None
            sizes = (1, 10) if theirs(1) != theirs(10) else (1,)
            others = [
                seconds(lambda n=n, theirs=theirs: subprocess.run(theirs(n), check=True))
                for n in sizes
            ]
            cells = [
                f"`{name}`",
                f"{cold[0]:.2f}",
                f"{small[0]:.2f}",
                f"{large[0]:.1f}" if large else "",
            ]
            cells += [", ".join(f"{each[1]:.2f}" for each in (small, large) if each), baseline]
            print(
                f"| {' | '.join(cells)} | {', '.join(f'{took:.2f}' for took in others)} |",
                flush=True,
            )
        os.chdir(home)


if __name__ == "__main__":
    main(sys.argv[1:])
