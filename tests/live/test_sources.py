"""Live sessions from each source of words, over real LSL streams."""

import shutil

import numpy as np
import pytest
import soundfile
from mne_lsl import lsl
from safetensors.numpy import load_file

from tests.cli.records import error_against_mne, read_evokeds
from tests.live import lab
from tests.live.troubled import CLAIMED, GAP_AT, RESET_AT, TRUE_RATE, troubled
from tests.support import parsewave, read_csv, sets


def test_a_troubled_amplifier_and_a_restarted_segment(data, tmp_path):
    table = lab.story_table(tmp_path / "words.csv", 125)
    names = lab.unique("amp"), lab.unique("stimulus")
    eeg, markers = lab.eeg_outlet(names[0], CLAIMED), lab.marker_outlet(names[1])
    start, (sent, stamps) = 9.0, troubled(9 + table.onset.max() + 8)
    samples = lab.noise(sent[-1] + 1)
    samples[round(30 * TRUE_RATE), 2] = np.nan
    stamps = stamps - 200_000 * (sent >= RESET_AT * TRUE_RATE)
    events = [(1.0, "go"), (4.0, "bad response"), (start, "go"), (45.0, "after the reset")]
    source = ["--markers", names[1], "--start", "go", "--words", tmp_path / "words.csv"]
    with lab.live(tmp_path / "a", names[0], *source, *lab.QUICK) as session:
        # Like many stimulus programs, this one starts as soon as someone listens.
        session.until(lambda: eeg.has_consumers and markers.has_consumers)
        zero = lsl.local_clock()
        for first in range(0, len(sent) - 1, 120):
            now = sent[first] / TRUE_RATE
            lab.sleep_until(zero + now / 8)
            eeg.push_chunk(samples[sent[first : first + 120]], zero + stamps[first : first + 120])
            while events and events[0][0] <= now:
                time, name = events.pop(0)
                markers.push_sample([name], zero + time - 200_000 * (time > RESET_AT))
        record = session.end()

    words = record.words
    restarted, words = words[words.status == "restarted"], words[words.status != "restarted"]
    assert (table.onset < start - 1).sum() <= len(restarted) <= (table.onset < start).sum()
    assert restarted.word.tolist() == table.word[: len(restarted)].tolist()
    assert words.word.tolist() == table.word.tolist()
    times, used = start + table.onset.to_numpy(), (words.status == "used").to_numpy()
    assert np.abs(record.sent_samples(words["sample"][used]) - times[used] * TRUE_RATE).max() <= 1
    expected = np.full(len(times), "used", object)
    for at, length, status in [(GAP_AT, 0.2, "gap"), (30, 0, "not_finite"), (RESET_AT, 0, "gap")]:
        expected[(times + 1 >= at) & (times - 0.3 <= at + length)] = status
    assert words.status.tolist() == expected.tolist()

    ((onset, duration),) = record.annotations("BAD_ACQ_SKIP")
    assert (onset, duration) == pytest.approx((GAP_AT * TRUE_RATE / CLAIMED, 0.2), abs=0.003)
    assert record.annotations("after the reset")[0][0] == pytest.approx(45.054, abs=0.02)
    assert len(record.annotations("marker/bad response")) == 1
    assert record.session["timing"]["measured_sfreq"] == pytest.approx(TRUE_RATE, abs=0.02)
    assert record.raw.get_data("Cz")[0, :100] == pytest.approx(1e-6 * samples[:100, 1])

    # Batch analysis of the record leaves the first hearing out too, and agrees.
    (tmp_path / "study").mkdir()
    for name in ("one", "two"):
        shutil.copytree(record.out, tmp_path / "study" / name)
    parsewave(
        "analyze", tmp_path / "study", *sets("cluster.n_permutations=4"), "--out", tmp_path / "b"
    )
    for name, beta in read_evokeds(record.out / "betas-ave.fif").items():
        again = read_evokeds(tmp_path / "b/one/betas-ave.fif")[name]
        assert again.nave == beta.nave
        np.testing.assert_allclose(again.data, beta.data, atol=1e-5 * np.abs(beta.data).max())


def test_speech_on_an_audio_stream_with_its_script(tmp_path):
    sound, rate = soundfile.read(lab.STORY / "story.ogg", frames=22 * 22050, dtype="int16")
    names = lab.unique("amp"), lab.unique("speech")
    eeg = lab.eeg_outlet(names[0], 100.0, unit="")
    audio = lsl.StreamOutlet(lsl.StreamInfo(names[1], "Audio", 1, rate, "int16", names[1]))
    models = sets("parser.models=lstm,parsec", "regression.targets=parsec_role_entropy")
    samples, source = (
        lab.noise(3000),
        ["--audio-stream", names[1], "--text", lab.STORY / "story.txt"],
    )
    with lab.live(tmp_path / "a", names[0], *source, "--duration", 28, *models) as session:
        session.until(lambda: eeg.has_consumers and audio.has_consumers)
        zero = lsl.local_clock()
        for second in range(30):
            lab.sleep_until(zero + second / 8)
            part = np.arange(100 * second, 100 * second + 100)
            eeg.push_chunk(samples[part], zero + part / 100)
            if 1 <= second <= len(sound) // rate:
                block = sound[(second - 1) * rate : second * rate, np.newaxis].copy()
                audio.push_chunk(block, zero + second + 1 - 1 / rate)
        record = session.end()
    words, truth = record.words, read_csv(lab.STORY / "story_words.csv")
    assert words.word.tolist() == truth.word.tolist()
    heard = truth.onset < len(sound) // rate - 2
    assert (words.status[heard] == "used").all()
    assert np.median(np.abs(words.onset - 1 - truth.onset)[heard]) < 0.011
    assert words.status.iloc[-1] == "session_ended"
    assert "[action] stopped" in session.messages("parses")[12].by_model["parsec"]
    assert np.nanmedian(np.vstack([w.pitch for w in session.messages("words")])[:, 0]) > 150
    assert "names no unit, so it is taken as µV" in session.printed
    assert error_against_mne(record.out, record.raw) < 1e-5


def test_a_marker_that_never_comes_is_told_at_once_and_at_the_end(tmp_path):
    lab.story_table(tmp_path / "words.csv", 20)
    name = lab.unique("stimulus")
    markers, patience = (
        lab.marker_outlet(name),
        sets("live.marker_patience=1", "parser.models=lstm"),
    )
    source = ["--markers", name, "--start", "go", "--words", tmp_path / "words.csv"]
    with lab.Amplifier() as amp, lab.live(tmp_path / "a", amp.name, *source, *patience) as session:
        session.until(lambda: markers.has_consumers)
        markers.push_sample(["Go!"])
        session.until_printed("WARNING: The marker 'go' has not come")
        session.until_printed("Other markers: 'Go!'")
        session.process.terminate()
        record = session.end(1)
    assert "The marker 'go' never came. Markers: 'Go!'" in session.printed
    assert set(record.words.status) == {"no_marker"}
    assert record.raw.n_times > 250


def test_doctor_and_the_check_before_the_story(tmp_path):
    lab.story_table(tmp_path / "words.csv", 20)
    source = ["--words", tmp_path / "words.csv", "--start", 1, *sets("parser.models=lstm")]
    with lab.Amplifier(source_id="room-1") as amp:
        amp.data[:, 1], amp.data[:, 2] = 3.0, 20 * amp.data[:, 2]
        twin = lab.eeg_outlet(amp.name, amp.sfreq, source_id="room-2")
        done = parsewave("live", "--eeg", amp.name, *source, "--out", tmp_path / "a", status=1)
        assert f"'{amp.name}@room-1'" in done.stderr
        assert f"'{amp.name}@room-2'" in done.stderr
        assert not twin.has_consumers
        assert not (tmp_path / "a").exists()

        report = parsewave("doctor", "--eeg", f"{amp.name}@room-1", *sets("parser.k=10")).stdout
        for expected in ("250.00 Hz measured", "Cz (flat), Pz (noisy)", "GB free", "ms a word"):
            assert expected in report

        wrong = sets("streams.unit=V", "streams.sfreq=500")
        with lab.live(tmp_path / "a", f"{amp.name}@room-1", *source, *wrong) as session:
            record = session.end(1)
    assert "Set streams.unit" in session.printed
    assert "250.00 Hz measured, 500 claimed" in session.printed
    assert "Ready" not in session.printed
    assert record.session["ended"] == "failed"


def test_ica_fitted_on_the_opening_while_words_wait(data, tmp_path):
    lab.story_table(tmp_path / "words.csv", 250)
    run = ["replay", data / "eeg/eegmmidb/S001R04.edf", "--words", tmp_path / "words.csv"]
    cleaning = sets("eeg.ocular=ica", "eeg.reject=none", "calibration.seconds=60")
    parsewave(*run, "--speed", "max", *lab.QUICK, *cleaning, "--out", tmp_path / "a")
    record = lab.Record(tmp_path / "a")
    assert record.session["cleaning"][0]["ica_components"] >= 1
    assert "first 60 s" in record.session["checks"][0]["text"]
    assert (record.words.status[1:] == "used").all()  # also the words of the first minute
    raw = record.raw
    blinks = lambda: raw.copy().filter(1, 30, verbose="error").get_data("Fpz.").std()  # noqa: E731
    before = blinks()
    raw._data[:] = load_file(record.out / "cleaning.safetensors")["ica"] @ raw._data
    assert blinks() < 0.6 * before
    assert error_against_mne(record.out, raw) < 1e-5
    assert len(read_evokeds(record.out / "betas-ave.fif")) == 2
