import mne
import numpy as np
import soundfile

from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.io.cleaning_file import write_cleanings
from parsewave.io.run_description import RunSettings
from parsewave.io.studies.study import Participant, Run, Story
from parsewave.nodes.batch.cache import Stored
from parsewave.nodes.batch.overlap import OverlapJob, run_overlap_job
from parsewave.nodes.batch.run_reader import RunReader
from parsewave.speech.words import Word
from parsewave.stats.terms import Term


def test_the_false_wave_that_overlap_makes_is_removed(tmp_path):
    """Simulated: every word gives the same response, the sound gives one too, and the target
    only tells how soon the next word comes. A second target has a real effect."""
    rng, sfreq = np.random.default_rng(0), 200.0
    gaps = 2 * rng.integers(20, 60, 400)
    samples, real = 400 + np.cumsum(gaps) - gaps, rng.standard_normal(400)
    loudness = rng.uniform(0.1, 0.9, samples[-1] // 20 + 40).repeat(20)
    soundfile.write(tmp_path / "a.wav", loudness.repeat(40), 8000, subtype="FLOAT")
    impulses = np.zeros((2, len(loudness)))
    impulses[:, samples] = np.ones(400), real
    bump = 1e-5 * np.exp(-0.5 * ((np.arange(200) - 40) / 8) ** 2)
    eeg = np.convolve(impulses[0] + 0.5 * impulses[1] + 0.02 * loudness, bump)[: len(loudness)]
    eeg[9000:9020] += 2e-3  # an artefact, which must be masked
    raw = mne.io.RawArray(eeg[np.newaxis], mne.create_info(1, sfreq, "eeg"), verbose="error")
    raw.save(tmp_path / "a_raw.fif", verbose="error")

    words = [
        Word(
            "w",
            "w",
            onset=sample / sfreq,
            word_class="content",
            values={"gap": gap / 40, "real": size},
        )
        for sample, gap, size in zip(samples, gaps, real, strict=True)
    ]
    story, run = (
        Story(words, RunSettings(audio=tmp_path / "a.wav")),
        Run(tmp_path / "a_raw.fif", "s"),
    )
    settings, window = EegSettings(l_freq=0, flat_seconds=0), EpochSettings()
    reader = RunReader(run, story, settings)
    write_cleanings(tmp_path / "cleaning", [reader.cleaning])
    wanted = [
        ("content", Term("gap", "gap", ["real"]), ""),
        ("content", Term("real", "real", []), ""),
    ]
    stored = Stored(tmp_path / "out", "key")
    run_overlap_job(
        OverlapJob(
            Participant("p", runs=[run]),
            {"s": story},
            wanted,
            settings,
            window,
            True,
            tmp_path / "cleaning",
            stored,
        )
    )

    epochs = list(reader.epochs(reader.onsets, window))
    used = [epoch.data is not None for epoch in epochs]
    uncorrected = np.polyfit(gaps[used] / 40, [e.data[0] for e in epochs if e.data is not None], 1)[
        0
    ]
    assert np.abs(uncorrected).max() > 3e-6
    assert np.abs(stored["content/gap/"]).max() < 0.1e-6
    np.testing.assert_allclose(
        stored["content/real/"][30:, 0], 0.5 * np.append(bump[::2], 0), atol=0.1e-6
    )
