"""Real-time sessions: the demo's latency, and real speech with real EEG.

python -m benchmarks.live
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import mne
import numpy as np

from benchmarks.timing import timed_command
from tests.cli.records import error_against_mne
from tests.speech.reference import onset_errors
from tests.support import ALICE_AUDIO, ALICE_TEXT, DATA, read_csv


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        timed_command("demo", "--out", folder / "demo")
        print(json.loads((folder / "demo/session.json").read_text())["latencies"])

        raw = mne.io.read_raw(DATA / "eeg/eeglab/eeglab_data.set", verbose="error").crop(0, 56)
        raw.save(folder / "real_raw.fif", fmt="double", verbose="error")
        sound = ["--audio", ALICE_AUDIO, "--text", ALICE_TEXT, "--start", "4.0"]
        took, _ = timed_command("replay", folder / "real_raw.fif", *sound, "--out", folder / "real")
        words = read_csv(folder / "real/words.csv")
        errors = np.abs(onset_errors(words.word, words.onset - 4))
        print(
            f"56 s of real EEG in {took:.1f} s; median onset error "
            f"{1000 * np.median(errors):.1f} ms"
        )
        print(f"Largest difference from MNE: {error_against_mne(folder / 'real', raw):.1e}")


if __name__ == "__main__":
    main()
