import sys

import numpy as np
import pytest
import soundfile

from parsewave import InputError
from parsewave.cli.align import align
from parsewave.io.word_table import read_script
from parsewave.resources import shipped
from parsewave.speech.blocks import RATE, Blocks
from parsewave.speech.onsets import WordTracker
from parsewave.speech.stretches import Stretches
from tests.speech.reference import listen, onset_errors, onsets_of, word_error_rate
from tests.support import ALICE_AUDIO, ALICE_TEXT, read_csv

STORY = shipped("replay_data") / "story.ogg"


def stretches_of(samples, rate, size):
    blocks, stretches = Blocks(rate), Stretches(3, 8)
    chunks = np.split(samples, range(size, len(samples), size))
    cut = [stretches.step(block) for chunk in chunks for block in blocks.step(chunk)]
    return [stretch for stretch in cut if stretch is not None]


def test_stretches_end_in_pauses_whatever_the_chunks():
    samples, rate = soundfile.read(STORY, frames=22050 * 30, dtype="float32")
    whole, in_crumbs = (stretches_of(samples, rate, size) for size in (len(samples), 313))
    assert len(whole) >= 4
    for one, other in zip(whole, in_crumbs, strict=True):
        np.testing.assert_array_equal(one, other)
        assert one[-RATE // 20 :].std() < 0.1 * one.std()


def test_sound_without_a_pause_is_cut_all_the_same():
    noise = np.random.default_rng(0).normal(0, 0.1, 30 * RATE)
    lengths = [len(stretch) / RATE for stretch in stretches_of(noise, RATE, RATE)]
    assert sum(lengths) > 22
    assert max(lengths) <= 8.1


def test_live_words_are_recognised_and_none_is_made_up_in_noise(data):
    samples, rate = soundfile.read(ALICE_AUDIO, frames=round(44100 * 8.6), dtype="float32")
    hiss = np.random.default_rng(0).normal(0, 0.002, 6 * rate)
    words, _ = listen(None, np.append(samples, hiss), rate)
    assert word_error_rate(words, read_script(ALICE_TEXT)[:25]) <= 0.15
    errors = onset_errors([word.text for word in words], onsets_of(words))
    assert np.median(np.abs(errors)) < 0.025
    assert all(w.starts_sentence is None and w.values["sound_power"] > 0 for w in words)


def test_a_file_without_a_text_gets_words_and_sentences(tmp_path):
    samples, rate = soundfile.read(STORY, start=round(22050 * 6.9), stop=round(22050 * 12.1))
    soundfile.write(tmp_path / "a.wav", samples, rate)
    align(tmp_path / "a.wav", tmp_path / "a.csv")
    table = read_csv(tmp_path / "a.csv")
    assert list(table.word[table.position == 1]) == ["The", "The"]
    assert list(table.word[-4:]) == ["when", "the", "tide", "turned"]
    assert (np.diff(table.onset) > 0).all()


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"--text FILE, or .*parsewave\[hf\]"):
        WordTracker(None, RATE, "en")
