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
_CHANNELS = """
    Fp1 Fpz Fp2 AF7 AF3 AFz AF4 AF8 F7 F5 F3 F1 Fz F2 F4 F6 F8 FT7 FC5 FC3 FC1 FCz FC2 FC4 FC6 FT8
    T7 C5 C3 C1 Cz C2 C4 C6 T8 TP7 CP5 CP3 CP1 CPz CP2 CP4 CP6 TP8 P7 P5 P3 P1 Pz P2 P4 P6 P8
    PO7 PO3 POz PO4 PO8 O1 Oz O2
""".split()
# Several times the size of real effects, so that one short story shows them.
PLANTED = [
    Planted("rnng_k200_surprisal", simulation.EARLY_FRONTAL, 2.0e-6),
    Planted("rnng_k200_distance", simulation.LATE_POSTERIOR, 1.5e-6),
]


def simulate_recording(path: Path) -> None:
    words = read_words(shipped("replay_data") / "story_words.csv", "en")
    positions = montage_positions(STANDARD_MONTAGE, _CHANNELS)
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
    info = info_of(Layout(_SFREQ, _CHANNELS, ["eeg"] * len(_CHANNELS), positions, []))
    raw = mne.io.RawArray(data, info, verbose="error")
    raw.set_annotations(mne.Annotations(_LEAD_IN_SECONDS, 0, "story")).save(path, verbose="error")
