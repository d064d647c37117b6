"""Whole sessions, through real LSL streams and separate processes."""

import json

import mne
import numpy as np
import pytest

from parsewave.resources import shipped
from tests.cli.records import error_against_mne, read_evokeds
from tests.speech.reference import onset_errors
from tests.support import ALICE_AUDIO, ALICE_TABLE, ALICE_TEXT, parsewave, read_csv


def read_raw(path):
    return mne.io.read_raw(path, preload=True, verbose="error")


def test_real_speech_and_real_eeg_equal_mne_at_any_pace(data, tmp_path):
    recording = data / "eeg/eegmmidb/S001R04.edf"
    run = ["replay", recording, "--audio", ALICE_AUDIO, "--text", ALICE_TEXT, "--start", "T1#1"]
    fast, slow = tmp_path / "fast", tmp_path / "slow"
    parsewave(*run, "--speed", "max", "--out", fast)
    settings = ["--set", "replay.chunk_seconds=0.019", "--set", "parser.extra_delay=0.05"]
    sharing = ["--set", 'processes=[["replay", "intake"], ["words", "parser", "regression"]]']
    parsewave(*run, "--speed", 20, *settings, *sharing, "--out", slow)

    assert (fast / "words.csv").read_text() == (slow / "words.csv").read_text()
    words, raw = read_csv(fast / "words.csv"), read_raw(recording)
    assert len(words) == len(ALICE_TEXT.read_text("utf-8").split())
    assert set(words.status) == {"used", "amplitude"}
    start = raw.annotations.onset[raw.annotations.description == "T1"][0]
    assert np.median(np.abs(onset_errors(words.word, words.onset - start))) <= 0.015
    assert np.abs(words["sample"] - 160 * words.onset).max() <= 0.5
    assert len(read_evokeds(fast / "betas-ave.fif")) == 8
    assert error_against_mne(fast, raw) < 1e-5
    assert error_against_mne(slow, raw) < 1e-5

    kept = read_raw(fast / "eeg_raw.fif")
    assert (kept.get_data() == raw.get_data()).all()
    spoken = np.char.startswith(kept.annotations.description.tolist(), "word/")
    np.testing.assert_allclose(kept.annotations.onset[spoken] * 160, words["sample"], atol=0.01)
    np.testing.assert_allclose(kept.annotations.onset[~spoken], raw.annotations.onset, atol=1e-4)
    session = json.loads((fast / "session.json").read_text())
    assert session["counts"] == {"words": len(words), **words.status.value_counts()}


def test_a_response_planted_at_all_twelve_segments_comes_back_to_the_sample(data, tmp_path):
    runs = [read_raw(path).crop(0, 124) for path in sorted((data / "eeg/eegmmidb").glob("*.edf"))]
    info = runs[0].pick(range(8)).info
    background = np.hstack([run.get_data(info.ch_names) for run in runs])
    table = read_csv(ALICE_TABLE)
    table["planted"] = np.random.default_rng(0).standard_normal(len(table))
    table.to_csv(tmp_path / "words.csv", index=False)
    lengths = table.groupby("Segment").onset.max().to_numpy() + 1.0
    markers = np.round(160 * (1 + np.cumsum(lengths) - lengths)).astype(int)
    samples = np.round(markers[table.Segment - 1] + (0.05 + table.onset) * 160).astype(int)
    lag = 41
    pulse = 60e-6 * np.exp(-0.5 * (np.arange(-8, 9) / 1.5) ** 2)
    for sample, size in zip(samples, table.planted, strict=True):
        background[:, sample + lag - 8 : sample + lag + 9] += size * pulse
    raw = mne.io.RawArray(background, info, first_samp=777, verbose="error").set_meas_date(None)
    # The first marker is missing, as it is for nine of the real listeners.
    raw.set_annotations(
        mne.Annotations(markers[1:] / 160, 0, [f"Stimulus/S{n:3}" for n in range(2, 13)])
    )
    raw.save(tmp_path / "planted_raw.fif", fmt="double", verbose="error")

    settings = ["run.delay=0.05", "parser.k=10", "regression.targets=planted,rnng_k10_surprisal"]
    done = parsewave(
        *("replay", tmp_path / "planted_raw.fif", "--words", tmp_path / "words.csv"),
        *("--text", data / "alice/chapter1.txt", "--speed", "max", "--out", tmp_path / "out"),
        *(part for setting in settings for part in ("--set", setting)),
    )
    assert "no marker '1'" in done.stderr
    words = read_csv(tmp_path / "out/words.csv")
    assert len(words) == 2129
    assert (words.status == "no_marker").tolist() == (table.Segment == 1).tolist()
    np.testing.assert_array_equal(words["sample"][174:], samples[174:])
    for name in ("planted", "function/planted"):
        beta = read_evokeds(tmp_path / "out/betas-ave.fif")[name]
        assert (np.round(beta.times[beta.data.argmax(axis=1)] * 160) == lag).all()
        assert beta.data.max(axis=1).mean() == pytest.approx(60e-6, rel=0.15)
    assert error_against_mne(tmp_path / "out", raw) < 1e-5
    assert "sound_power, since there is no audio" in (tmp_path / "out/report.html").read_text(
        "utf-8"
    )


def test_gaps_bad_spans_a_reference_and_hostile_names(tmp_path):
    rng = np.random.default_rng(0)
    info = mne.create_info(["Fz", "Cz", "Pz", "M2"], 100.0, "eeg")
    raw = mne.io.RawArray(1e-5 * rng.standard_normal((4, 6000)), info, verbose="error")
    raw.set_annotations(mne.Annotations([20, 40], [1, 0.5], ["BAD_ACQ_SKIP", "bad blink"]))
    raw.save(tmp_path / "a_raw.fif", fmt="double", verbose="error")
    name, texts = "<script>$x^$", ["bad", "=cat", "<b>edge", "der", "Hund"] * 26 + ["ist", "da"]
    rows = "".join(
        f"{text},{n / 2},{rng.normal()},content,{n // 7}\n" for n, text in enumerate(texts)
    )
    (tmp_path / "w.csv").write_text(f"word,onset,{name},word_class,sentence\n{rows}")
    settings = [
        "parser.models=[]",
        "eeg.reference=M1,M2",
        "eeg.implicit_reference=M1",
        "language=de",
    ]
    done = parsewave(
        *("replay", tmp_path / "a_raw.fif", "--words", tmp_path / "w.csv", "--speed", "max"),
        *(
            "--out",
            tmp_path / "out",
            *(part for setting in settings for part in ("--set", setting)),
        ),
    )
    words = read_csv(tmp_path / "out/words.csv").set_index("onset")
    assert words.index[words.status == "gap"].tolist() == [19, 19.5, 20, 20.5, 21]
    assert words.index[words.status == "annotated_bad"].tolist() == [39, 39.5, 40, 40.5]
    assert words.index[words.status == "outside_recording"].tolist() == [0, *np.arange(59, 66, 0.5)]
    assert "15  outside_recording" in done.stderr
    assert words.word[0.5] == "'=cat"
    assert "<script>$x" not in (tmp_path / "out/report.html").read_text("utf-8")
    kept = read_raw(tmp_path / "out/eeg_raw.fif")
    gap = kept.annotations[kept.annotations.description.tolist().index("BAD_ACQ_SKIP")]
    assert (gap["onset"], gap["duration"], kept.n_times) == (20, 1, 6000)
    with mne.use_log_level("error"):
        kept.add_reference_channels("M1").set_eeg_reference(["M1", "M2"])
    assert error_against_mne(tmp_path / "out", kept) < 1e-5


def test_the_demo_recovers_what_it_planted(tmp_path):
    done = parsewave("demo", "--speed", "max", cwd=tmp_path)
    (out,) = (tmp_path / "sessions").iterdir()
    assert "Simulated EEG: planted and recovered" in done.stdout
    betas = read_evokeds(out / "betas-ave.fif")
    for name, channel, time, size in [
        ("surprisal", "AFz", 0.25, 2e-6),
        ("distance", "CPz", 0.6, 1.5e-6),
    ]:
        wave = betas[f"rnng_k200_{name}"]
        _, latency, peak = wave.pick(channel).get_peak(mode="pos", return_amplitude=True)
        assert latency == pytest.approx(time, abs=0.06)
        assert peak == pytest.approx(size, rel=0.6)
    planted, found = (
        read_csv(shipped("replay_data") / "story_words.csv"),
        read_csv(out / "words.csv"),
    )
    assert np.abs(planted.onset - found.segment_onset).median() < 0.005
    assert planted.rnng_k200_surprisal.corr(found.rnng_k200_surprisal) > 0.999
