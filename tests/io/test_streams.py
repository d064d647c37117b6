"""XDF and Muse files, the choice of a stream, units, and sound that is wired into a channel."""

import mne
import numpy as np
import pytest
import pyxdf
import soundfile
import soxr

from parsewave import InputError
from parsewave.eeg.settings import EegSettings
from parsewave.io.montage import layout_of
from parsewave.io.placement import place_segments
from parsewave.io.recording import CLOCK_START, Recording
from parsewave.io.recording_files import open_recording
from parsewave.io.run import read_segments
from parsewave.io.run_description import RunSettings
from parsewave.io.stream_settings import StreamSettings
from parsewave.io.xdf import XdfFile
from parsewave.io.xdf_words import read_stream_words
from tests.cli.records import read_evokeds
from tests.io.xdf_writer import write_xdf
from tests.live import lab
from tests.live.troubled import CLAIMED, RESET_AT, TRUE_RATE, troubled
from tests.support import parsewave, read_csv, sets


def eeg_stream(seconds=10, **given):
    samples = lab.noise(100 * seconds)[:, :-1]
    stream = {"name": "amp", "type": "EEG", "rate": 100, "labels": lab.CHANNELS}
    return stream | {"samples": samples, "stamps": 50 + np.arange(len(samples)) / 100} | given


def test_the_real_file_with_clock_resets_agrees_with_pyxdf(data):
    path = data / "formats/xdf/clock_resets.xdf"
    markers, eeg = pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    file = XdfFile(path, StreamSettings())
    assert np.abs(file.times - eeg["time_stamps"]).max() < 5e-4
    assert np.abs([m.time for m in file.markers()] - markers["time_stamps"]).max() < 5e-4
    assert open_recording(path).sfreq == pytest.approx(93, abs=0.5)  # it claims 100


def test_xdf_replay_and_analysis_place_its_own_words_alike(data, tmp_path):
    table, (sent, stamps) = lab.story_table(tmp_path / "words.csv", 130), troubled(60)
    after = sent / TRUE_RATE >= RESET_AT
    measured = np.arange(1, 60, 5.0)
    jumps = -900.0 * (measured >= RESET_AT)
    streams = [
        eeg_stream(rate=CLAIMED, unit="microvolts", labels=[*lab.CHANNELS, "AUX"])
        | {"samples": lab.noise(sent[-1] + 1)[sent], "stamps": 1000 + stamps - 900 * after}
        | {"offsets": zip(1000 + measured + jumps, -700 - jumps, strict=True)},
        {"name": "said", "type": "Markers", "rate": 0, "samples": table.word.tolist()}
        | {"stamps": 25 + table.onset, "offsets": [(20 + time, 280) for time in measured]},
    ]
    (study := tmp_path / "study").mkdir()
    path = write_xdf(study / "a.xdf", streams)
    settings = [*lab.QUICK, *sets("streams.words=said", "parser.models=rnng")]
    parsewave("replay", path, *settings, "--speed", "max", "--out", tmp_path / "replayed")
    record = lab.Record(tmp_path / "replayed")
    used = record.words.status == "used"
    counted = record.raw.get_data("AUX")[0, record.words["sample"][used]] * 1e6 - 1
    assert np.abs(counted - (5 + table.onset[used]) * TRUE_RATE).max() <= 1
    assert set(record.words.status[~used]) == {"gap"}

    (study / "participants.csv").write_text("participant,recording\none,a.xdf\ntwo,a.xdf\n")
    as_live = sets("eeg.ocular=none", "eeg.find_bads=false", "cluster.n_permutations=4")
    parsewave("analyze", study, *settings, *as_live, "--out", tmp_path / "analysed")
    columns = ["word", "sample", "status"]
    assert read_csv(tmp_path / "analysed/one/words.csv")[columns].equals(record.words[columns])
    ours, batch = (
        read_evokeds(f / "betas-ave.fif")["rnng_k10_surprisal"].data
        for f in (record.out, tmp_path / "analysed/one")
    )
    np.testing.assert_allclose(ours, batch, atol=1e-6 * np.abs(ours).max())


def test_words_from_an_xdf_files_audio_stream_with_a_gap(tmp_path):
    sound, rate = soundfile.read(lab.STORY / "story.ogg", frames=8 * 22050, dtype="float32")
    sound, truth = soxr.resample(sound, rate, 16_000), read_csv(lab.STORY / "story_words.csv")[:18]
    (tmp_path / "a.txt").write_text(" ".join(truth.word))
    late = truth.onset[10] - 0.05
    stamps = np.arange(len(sound)) / 16_000
    audio = {"name": "mic", "type": "Audio", "rate": 16_000, "samples": sound[:, np.newaxis]}
    path = write_xdf(
        tmp_path / "a.xdf", [eeg_stream(), audio | {"stamps": 51 + stamps + 0.5 * (stamps > late)}]
    )
    words = read_stream_words(
        path, StreamSettings(audio="mic"), RunSettings(text=tmp_path / "a.txt"), "en"
    )
    errors = [word.onset for word in words] - (1 + truth.onset + 0.5 * (truth.onset > late))
    assert np.abs(errors).max() < 0.05


def test_two_streams_of_one_name_need_a_choice(tmp_path):
    path = write_xdf(
        tmp_path / "a.xdf", [eeg_stream(hostname="room1"), eeg_stream(20, hostname="room2")]
    )
    with pytest.raises(InputError, match="Write 'amp@room1' or 'amp@room2'"):
        open_recording(path)
    assert open_recording(path, StreamSettings(eeg="amp@room2")).duration == pytest.approx(20)
    with pytest.raises(InputError, match=r"no stream 'anp'.*Did you mean 'amp'"):
        open_recording(path, StreamSettings(eeg="anp"))


@pytest.mark.parametrize(
    ("unit", "per_microvolt", "given"),
    [
        ("µV", 1, None),
        ("μV", 1, None),
        ("-6", 1, None),
        ("mV", 1e-3, None),
        ("", 1, None),
        ("", 1e-6, None),
        ("V", 50, 2e-8),
    ],
)
def test_units_are_read_or_borne_out_by_the_amplitude(tmp_path, unit, per_microvolt, given):
    stream = eeg_stream(unit=unit)
    path = write_xdf(tmp_path / "a.xdf", [stream | {"samples": stream["samples"] * per_microvolt}])
    volts = open_recording(path, StreamSettings(unit=given)).raw.get_data()
    np.testing.assert_allclose(volts, 1e-6 * stream["samples"].T, rtol=1e-6)


def test_microvolts_that_claim_to_be_volts_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"Set streams\.unit"):
        open_recording(write_xdf(tmp_path / "a.xdf", [eeg_stream(unit="volts")]))


def test_the_muse_recording_has_its_channels_markers_and_stamps(data):
    path = next((data / "formats/muse-lsl-csv").glob("*.csv"))
    recording, table = open_recording(path), read_csv(path)
    layout = layout_of(recording.raw.info, EegSettings())
    assert (layout.sfreq, layout.ch_types, len(layout.placed())) == (256, [*["eeg"] * 4, "misc"], 4)
    assert recording.raw.get_data("TP9")[0] == pytest.approx(1e-6 * table.TP9.to_numpy())
    expected = table.timestamps[table.Marker0 > 0] - table.timestamps[0] + CLOCK_START
    assert [marker.time for marker in recording.markers()] == pytest.approx(expected.tolist())


@pytest.mark.parametrize(("sfreq", "wired"), [(500, "wave"), (2000, "wave"), (250, "envelope")])
def test_the_sounds_delay_is_measured_from_its_channel(tmp_path, sfreq, wired):
    sound, rate = soundfile.read(lab.STORY / "story.ogg", frames=25 * 22050)
    sound = np.pad(-sound if wired == "wave" else np.abs(sound), (round(3.0731 * rate), rate))
    channel = 1e-3 * soxr.resample(sound, rate, sfreq)
    noise = 0.2 * channel.std() * np.random.default_rng(0).standard_normal((2, len(channel)))
    raw = mne.io.RawArray(
        noise + np.outer([0, 1], channel),
        mne.create_info(["Cz", "AUD"], sfreq, "eeg"),
        verbose="error",
    )
    recording = Recording(raw.set_annotations(mne.Annotations(3, 0, "go")), "a")
    lab.story_table(tmp_path / "words.csv", 10)
    run = RunSettings(words=tmp_path / "words.csv", start="go", audio_channel="aud")
    segments, run = (
        read_segments(run, "en"),
        run.model_copy(update={"audio": lab.STORY / "story.ogg"}),
    )
    assert place_segments(segments, run, recording)[0].segment.cue.seconds == pytest.approx(
        0.0731, abs=1e-3
    )
    with pytest.raises(InputError, match="does not hold story"):
        place_segments(segments, run.model_copy(update={"audio_channel": "Cz"}), recording)
    if wired == "envelope":
        raw.save(tmp_path / "a_raw.fif", verbose="error")
        done = parsewave(
            "delay",
            tmp_path / "a_raw.fif",
            "--channel",
            "AUD",
            "--audio",
            run.audio,
            "--start",
            "go",
        )
        assert done.stdout.startswith("run.delay = 0.07")


def test_markers_that_claim_a_rate_keep_their_times_and_unlabelled_channels_are_eeg(tmp_path):
    codes = {"name": "codes", "type": "Markers", "rate": 10_000, "stamps": [51.001, 51.5, 57.25]}
    words = codes | {"name": "text", "samples": ["go", "BAD trial", "go"]}
    codes["samples"] = np.array([[7], [0], [9]], np.int32)
    path = write_xdf(tmp_path / "a.xdf", [eeg_stream(type="signal"), codes, words])
    for chosen, expected in [
        ("", {"go": 7.25, "marker/BAD trial": 1.5}),
        ("codes", {"7": 1.001, "9": 7.25}),
    ]:
        recording = open_recording(path, StreamSettings(eeg="amp", markers=chosen))
        assert {m.name: m.time - CLOCK_START for m in recording.markers()} == pytest.approx(
            expected
        )
    assert set(recording.raw.get_channel_types()) == {"eeg"}
    assert len(recording.bad_spans()) == 0
