import numpy as np
import pytest
import soundfile
import soxr
from pocketsphinx import Decoder

from parsewave import InputError
from parsewave.io.audio import AudioFile
from parsewave.io.word_table import read_script
from parsewave.resources import shipped
from parsewave.speech.onsets import WordTracker, track_onsets
from parsewave.speech.pronunciation import pronunciations
from parsewave.speech.text import split_words
from tests.speech.reference import listen, onset_errors, onsets_of, spliced
from tests.support import ALICE_AUDIO, ALICE_TEXT

STORY = shipped("replay_data")


def align(script, path, seconds=1.0):
    audio = AudioFile(path)
    steps = track_onsets(script, audio.blocks(seconds), audio.sfreq, "en", path.name)
    return [word for words in steps for word in words]


def errors_of(words):
    return np.abs(onset_errors([word.text for word in words], [word.onset for word in words]))


def test_onsets_and_power_are_right_whatever_the_chunks(data):
    words = align(read_script(ALICE_TEXT), ALICE_AUDIO)
    errors = errors_of(words)
    assert len(errors) > 130
    assert np.median(errors) <= 0.015
    assert errors.max() < 0.15
    in_crumbs = align(read_script(ALICE_TEXT), ALICE_AUDIO, 0.0137)
    assert [word.onset for word in in_crumbs] == [word.onset for word in words]
    samples, rate = soundfile.read(ALICE_AUDIO)
    power = [np.mean(samples[round(w.onset * rate) :][: rate // 20] ** 2) for w in words]
    for found in (words, in_crumbs):
        np.testing.assert_allclose([word.values["sound_power"] for word in found], power, rtol=0.02)


def test_speech_that_the_script_lacks_and_script_that_is_not_spoken(data):
    script, unspoken = read_script(ALICE_TEXT), read_script(STORY / "story.txt")[:20]
    words = align(script[:12] + script[37:100] + unspoken + script[100:], ALICE_AUDIO)
    assert sum(np.isnan(word.onset) for word in words[75:95]) >= 19
    assert np.mean(errors_of(words[:75] + words[95:]) < 0.1) > 0.95


@pytest.fixture(scope="module")
def reading():
    """The first 25 s of the demo's synthetic voice: its samples, rate, script and words."""
    samples, rate = soundfile.read(STORY / "story.ogg", frames=22050 * 25, dtype="float32")
    script = read_script(STORY / "story.txt")[:160]
    return samples, rate, script, *listen(script, samples, rate)


def assert_followed(words, expected):
    """All but the words at the edges of a disturbance."""
    found = onsets_of(words)
    is_right = (np.abs(found - expected) < 0.1) | (np.isnan(found) & np.isnan(expected))
    assert np.sum(~is_right) <= 2


@pytest.mark.parametrize(("seconds", "noise"), [(14, 0), (18.3, 0), (31, 0.0005), (600, 0)])
def test_no_word_is_lost_after_a_long_silence(reading, seconds, noise):
    samples, rate, script, words, _ = reading
    onsets = onsets_of(words)[:28]
    cut = onsets[22] - 0.3  # between the first two sentences
    silence = np.zeros(round(seconds * rate))
    parts = np.split(samples[: 12 * rate], [round(cut * rate)])
    sound = np.concatenate([silence, parts[0], silence, parts[1]])
    sound += noise * np.random.default_rng(0).standard_normal(len(sound))
    found, _ = listen(script, sound.astype(np.float32), rate)
    expected = onsets + seconds * (1 + (onsets > cut))
    np.testing.assert_allclose(onsets_of(found)[:28], expected, atol=0.1)


def test_words_are_final_within_a_second_and_a_live_reader_may_stop_early(reading):
    *_, script, words, final_at = reading
    assert [word.text for word in words] == [word.text for word in script]
    assert np.max(final_at[:70] - [word.offset for word in words[:70]]) <= 1
    assert np.isnan(onsets_of(words)[90:]).all()


@pytest.mark.parametrize(("n_skipped", "stray_seconds"), [(20, 0), (-8, 0), (0, 10)])
def test_a_reader_may_skip_repeat_or_stray(reading, n_skipped, stray_seconds):
    samples, rate, script, words, _ = reading
    other, _ = soundfile.read(STORY / "story.ogg", stray_seconds * rate, start=100 * rate)
    expected = onsets_of(words)
    start, end = expected[[30, 30 + n_skipped]]
    expected[30:] += stray_seconds + start - end
    expected[30 : 30 + n_skipped] = np.nan
    assert_followed(listen(script, spliced(samples, rate, start, end, other), rate)[0], expected)


def test_a_reader_who_jumps_far_ahead_is_found(reading):
    samples, rate, script, words, _ = reading
    passed_over = script[100:] * 9
    found, _ = listen(script[:35] + passed_over + script[35:100], samples, rate)
    assert_followed(found, np.insert(onsets_of(words)[:100], 35, [np.nan] * len(passed_over)))


def test_only_a_live_reader_may_start_late(reading, monkeypatch):
    monkeypatch.setattr("parsewave.speech.onsets._MAX_LEAD_IN_SECONDS", 12)
    samples, _, script, words, _ = reading
    late = np.append(np.full(25 * 8000, np.nan), soxr.resample(samples[:110_250], 22050, 8000))
    found, _ = listen(script[:11], late, 8000, seconds=5)
    assert_followed(found, onsets_of(words)[:11] + 25)
    with pytest.raises(InputError, match="is heard in the first 12 s"):
        listen(script[:11], late, 8000, live=False, seconds=1)


def test_the_wrong_transcript_is_refused(data):
    with pytest.raises(InputError, match=r"does not match .* of its 30 words"):
        align(read_script(STORY / "story.txt")[:30], ALICE_AUDIO)


@pytest.mark.parametrize(("name", "rate"), [("a.mp3", 44100), ("a.flac", 48000), ("a.wav", 16000)])
def test_other_formats_rates_and_digital_silence(tmp_path, name, rate):
    samples, own_rate = soundfile.read(STORY / "story.ogg", frames=22050 * 7)
    script = read_script(STORY / "story.txt")[:13]
    soundfile.write(tmp_path / "plain.wav", samples, own_rate)
    late = np.append(np.zeros(2 * rate), soxr.resample(samples, own_rate, rate))
    soundfile.write(tmp_path / name, np.column_stack([late, 0 * late]), rate)
    plain, other = (
        [word.onset for word in align(script, tmp_path / n)] for n in ("plain.wav", name)
    )
    assert np.median(np.abs(np.subtract(other, plain) - 2)) < 0.011


def test_words_outside_the_dictionary_get_a_pronunciation():
    decoder = Decoder(lm=None, loglevel="FATAL")
    say = lambda word: pronunciations(word, decoder.lookup_word)  # noqa: E731
    assert say("1865")[0] == "EY T IY N S IH K S T IY F AY V"
    assert say("$5")[0] == "F AY V D AA L ER Z"
    assert "K Y UW Z IY JH IY" in say("QZG")
    assert say("Café") == say("cafe")
    assert say("waistcoat") == ["W EY S T K OW T"]
    for index, word in enumerate(
        split_words("curtseying 2nd 3.5% 你好 rock'n'roll x-ray " + "9" * 40)
    ):
        decoder.add_word(f"#{index}", say(word.text)[0], False)  # raises on an unknown phone


def test_another_language_is_refused():
    with pytest.raises(InputError, match="English only"):
        WordTracker(split_words("Guten Tag"), 16000, "de")
