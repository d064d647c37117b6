"""The demo's simulated EEG, with the paper's two effects planted at the story's content words."""

from pathlib import Path

import mne
import numpy as np

from parsewave.eeg import simulation
from parsewave.eeg.channels import Layout
from parsewave.io.montage import STANDARD_MONTAGE, info_of, montage_positions
from parsewave.io.word_table import read_words
from parsewave.report.planted import Planted
from parsewave.resources import shipped
from parsewave.speech.lexicon import CONTENT

_SEED, _SFREQ, _LEAD_IN_SECONDS, _LEAD_OUT_SECONDS = 2018, 500.0, 3.0, 5.0
# Several times the size of real effects, so that one short story shows them.
PLANTED = [
    Planted("rnng_k200_surprisal", simulation.EARLY_FRONTAL, 2.0e-6),
    Planted("rnng_k200_distance", simulation.LATE_POSTERIOR, 1.5e-6),
]


def simulate_recording(path: Path) -> None:
    words = read_words(shipped("replay_data") / "story_words.csv", "en")
    positions = montage_positions(STANDARD_MONTAGE, simulation.CAP_61)
    samples = np.array([round((_LEAD_IN_SECONDS + word.onset) * _SFREQ) for word in words])
    rng = np.random.default_rng(_SEED)
    data = simulation.background(
        positions, samples[-1] + round(_LEAD_OUT_SECONDS * _SFREQ), _SFREQ, rng
    )
    simulation.add_blinks(data, positions, _SFREQ, rng)
    simulation.plant(
        data, positions, _SFREQ, simulation.AUDITORY_N1, samples, np.full(len(words), -2e-6)
    )
    is_content = np.array([word.word_class == CONTENT for word in words])
    for effect in PLANTED:
        values = np.array([word.values[effect.target] for word in words])[is_content]
        volts = effect.volts_per_unit * (values - values.mean())
        simulation.plant(data, positions, _SFREQ, effect.response, samples[is_content], volts)
    info = info_of(
        Layout(_SFREQ, simulation.CAP_61, ["eeg"] * len(simulation.CAP_61), positions, [])
    )
    raw = mne.io.RawArray(data, info, verbose="error")
    raw.set_annotations(mne.Annotations(_LEAD_IN_SECONDS, 0, "story")).save(path, verbose="error")
