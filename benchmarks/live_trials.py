"""What a live session must stand, with simulated EEG.

python -m benchmarks.live_trials [long MINUTES | latency | kills | clock | monitor]
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import mne
import numpy as np
import pandas as pd
import psutil
from mne_lsl import lsl

from parsewave.io.streamed_raw import write_raw
from tests.eeg.test_timeline import landing_errors
from tests.live import lab
from tests.live.kills import differences, kill_at_random, undisturbed_twin
from tests.stats.null_sessions import watch
from tests.support import command, read_csv

N_CHANNELS, SFREQ = 256, 2000
STORY_SECONDS = 135


def long(folder, minutes="120"):
    seconds, rng = 60 * int(minutes), np.random.default_rng(0)
    blocks = (1e-5 * rng.standard_normal((7, SFREQ, N_CHANNELS))).astype(np.float32)
    names = mne.channels.make_standard_montage("biosemi256").ch_names
    chunks, source = (blocks[second % 7] for second in range(seconds)), folder / "long_raw.fif"
    info, blank = mne.create_info(names, SFREQ, "eeg"), mne.Annotations([], [], [])
    write_raw(source, info, chunks, seconds * SFREQ, blank, "single")
    story = read_csv(lab.STORY / "story_words.csv")[["word", "onset"]]
    story["word"] = (lab.STORY / "story.txt").read_text("utf-8").split()
    table = pd.concat(
        story.assign(onset=story.onset + at) for at in range(1, seconds, STORY_SECONDS)
    )
    table[table.onset < seconds - 2].to_csv(folder / "words.csv", index=False)

    out, memory, began = folder / "long", [], time.perf_counter()
    arguments = ["replay", source, "--words", folder / "words.csv", "--speed", "max", "--out", out]
    with subprocess.Popen(command(*arguments, "--set", "eeg.montage=biosemi256")) as run:
        while run.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                parent = psutil.Process(run.pid)
                memory.append(sum(p.memory_info().rss for p in [parent, *parent.children(True)]))
                run.wait(0.5)
    took, record = time.perf_counter() - began, lab.Record(out)
    kept = mne.io.read_raw(out / "eeg_raw.fif", verbose="error")
    is_whole = kept.n_times == seconds * SFREQ and all(
        np.array_equal(kept.get_data(start=s * SFREQ, stop=(s + 1) * SFREQ).T, blocks[s % 7])
        for s in range(seconds)
    )
    peaks = " ".join(f"{part.max() / 1e9:.2f}" for part in np.array_split(np.array(memory), 10))
    print(
        f"{minutes} minutes of {N_CHANNELS} channels at {SFREQ} Hz: {took:.0f} s, "
        f"{seconds / took:.1f} times real time"
    )
    print(
        f"Peak GB in each tenth: {peaks}. Every sample kept: {is_whole}. {record.session['counts']}"
    )


def latency(folder):
    story, names = read_csv(lab.STORY / "story_words.csv"), (lab.unique("amp"), lab.unique("words"))
    info = lsl.StreamInfo(names[0], "EEG", N_CHANNELS, SFREQ, "float32", names[0])
    eeg, words = lsl.StreamOutlet(info), lab.marker_outlet(names[1])
    chunks = 10 * np.random.default_rng(0).standard_normal((499, 40, N_CHANNELS), np.float32)
    said = zip(story.onset + 8, (lab.STORY / "story.txt").read_text("utf-8").split(), strict=True)
    due = sorted([*said, *((n / 50, "") for n in range(50 * (STORY_SECONDS + 14)))])
    source = ["--word-stream", names[1], "--duration", STORY_SECONDS + 13]
    with lab.live(folder / "latency", names[0], *source) as session:
        session.until(lambda: eeg.has_consumers and words.has_consumers)
        zero = lsl.local_clock()
        for moment, word in due:
            lab.sleep_until(zero + moment)
            if word:
                words.push_sample([word])
            else:
                eeg.push_chunk(chunks[round(50 * moment) % len(chunks)], zero + moment)
        print(
            f"Live, {N_CHANNELS} channels at {SFREQ} Hz:",
            json.dumps(session.end().session["latencies"]),
        )


def kills(folder):
    source = [
        "--markers",
        name := lab.unique("go"),
        "--start",
        "go",
        "--words",
        folder / "story.csv",
    ]
    lab.story_table(folder / "story.csv", 200)
    markers = lab.marker_outlet(name)
    with lab.Amplifier() as amp, lab.live(folder / "killed", amp.name, *source) as session:
        session.until_printed("Ready")
        markers.push_sample(["go"])
        hit = kill_at_random(session, 30, 1.5)
        record = session.end()
    differ, n_unequal, largest = differences(
        record.out, undisturbed_twin(record.out, folder / "twin").out
    )
    print(f"Killed {pd.Series(hit).value_counts().to_dict()}; {record.session['counts']}")
    print(
        f"words.csv differs: {differ}; unequal coefficients: {n_unequal}, by at most {largest:.1e}"
    )


def clock(_):
    cases = [(jump, *kind) for jump in (-200_000, -30, 30, 200_000) for kind in np.ndindex(2, 2)]
    errors = np.concatenate([landing_errors(*case, 37 * n)[0] for n, case in enumerate(4 * cases)])
    print(f"{len(errors)} words: at most {np.abs(errors).max():.2f} samples from the true moment")


def monitor(_):
    for autocorrelation in (0, 0.5, 0.9):
        null, _, peeked = watch(2, 1000, 0, autocorrelation)
        highest, final_z, _ = watch(3, 1000, 5, autocorrelation)
        print(
            f"Autocorrelation {autocorrelation}: fired in {(null >= 20).sum()} of 1,000 null "
            "sessions "
            f"(a p-value, every 50 words: {(peeked > 1.96).sum()}); at a final z of "
            f"{final_z.mean():.2f}, "
            f"in {(highest >= 20).mean():.0%}, or {(highest >= 240).mean():.0%} as one of 12 pairs"
        )


def main(names=()):
    trials = {trial.__name__: trial for trial in (long, latency, kills, clock, monitor)}
    for name, *arguments in [names] if names else [[name] for name in trials]:
        with TemporaryDirectory() as folder:
            trials[name](Path(folder), *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
