import numpy as np
import pytest

from parsewave import InputError
from parsewave.speech.pitch import FRAME_SECONDS, PitchTracker, track_pitch
from tests.speech.voice import glide


@pytest.mark.parametrize("sfreq", [8000, 16000, 44100])
def test_a_glide_is_followed_and_silence_has_no_pitch(sfreq):
    hertz, decibels = track_pitch([glide([100, 300], 1, sfreq)], sfreq).T
    times = FRAME_SECONDS * np.arange(len(hertz)) - 0.2
    inside, outside = np.abs(times - 0.5) < 0.4, np.abs(times - 0.5) > 0.56
    np.testing.assert_allclose(hertz[inside], 100 + 200 * times[inside], rtol=0.03)
    assert np.isnan(hertz[outside]).all()
    assert decibels[inside].min() > decibels[outside].max() + 40


@pytest.mark.parametrize("seed", range(3))
def test_chunks_of_any_size_give_the_same_frames(seed):
    samples = glide([180, 120, 240], 0.6, 22050)
    cuts = np.sort(np.random.default_rng(seed).integers(len(samples), size=12))
    chunks = np.split(samples, [0, *cuts])
    whole = track_pitch([samples], 22050)
    np.testing.assert_allclose(track_pitch(chunks, 22050), whole, rtol=1e-3)


def test_frames_come_within_a_fifth_of_a_second():
    frames = PitchTracker(16000).step(glide([150, 150], 0.6, 16000))
    assert len(frames) * FRAME_SECONDS >= 0.8


def test_too_low_a_rate_is_refused_and_no_audio_gives_no_frames():
    with pytest.raises(InputError, match="4000 Hz or more"):
        PitchTracker(2000)
    assert track_pitch([], 44100).shape == (0, 2)
