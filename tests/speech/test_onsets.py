import numpy as np
import pytest
import soundfile
from pocketsphinx import Decoder

from parsewave import InputError
from parsewave.io.audio import AudioFile
from parsewave.io.word_table import read_script
from parsewave.resources import shipped
from parsewave.speech.onsets import track_onsets
from parsewave.speech.pronunciation import pronunciations
from parsewave.speech.text import split_words
from tests.speech.reference import onset_errors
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


def test_the_wrong_transcript_is_refused(data):
    with pytest.raises(InputError, match=r"does not match .* of its 30 words"):
        align(read_script(STORY / "story.txt")[:30], ALICE_AUDIO)


@pytest.mark.parametrize(("name", "rate"), [("a.mp3", 44100), ("a.flac", 48000), ("a.wav", 16000)])
def test_other_formats_rates_and_digital_silence(tmp_path, name, rate):
    import soxr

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
    assert say("Café") == say("cafe")
    assert say("waistcoat") == ["W EY S T K OW T"]
    for index, word in enumerate(
        split_words("curtseying 2nd 3.5% 你好 rock'n'roll x-ray " + "9" * 40)
    ):
        decoder.add_word(f"#{index}", say(word.text)[0], False)  # raises on an unknown phone


def test_another_language_is_refused():
    with pytest.raises(InputError, match="English only"):
        next(track_onsets(split_words("Guten Tag"), [], 16000, "de", "a.wav"))
