import numpy as np
import pytest
import soundfile

from parsewave import InputError
from parsewave.io.audio import AudioFile
from parsewave.resources import shipped


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.flac"])
def test_blocks_are_the_whole_files_samples(tmp_path, capfd, name):
    samples, _ = soundfile.read(shipped("replay_data") / "story.ogg", frames=100_000)
    soundfile.write(tmp_path / name, np.column_stack([samples, samples / 2]), 44100)
    blocks = np.concatenate(list(AudioFile(tmp_path / name).blocks(0.05)))
    np.testing.assert_allclose(blocks, soundfile.read(tmp_path / name)[0].mean(axis=1), atol=1e-6)
    rest = np.concatenate(list(AudioFile(tmp_path / name).frames(0.1, start=0.25)))
    np.testing.assert_allclose(rest, soundfile.read(tmp_path / name)[0][11025:], atol=1e-6)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg"])
@pytest.mark.parametrize("pulse", [0, 0.9])
def test_a_channel_of_triggers_or_silence_is_left_out_of_the_speech(tmp_path, name, pulse):
    speech, rate = soundfile.read(shipped("replay_data") / "story.ogg", frames=100_000)
    triggers = pulse * (np.arange(len(speech)) % rate < rate // 100)
    soundfile.write(tmp_path / name, np.column_stack([triggers, speech]), rate)
    blocks = np.concatenate(list(AudioFile(tmp_path / name).blocks(1)))
    np.testing.assert_allclose(blocks, soundfile.read(tmp_path / name)[0][:, 1], atol=1e-6)


def test_a_second_voice_is_kept_however_late_it_begins(tmp_path):
    speech, rate = soundfile.read(shipped("replay_data") / "story.ogg", frames=50_000)
    silence = np.zeros(20 * rate)
    voices = np.column_stack([np.append(speech, silence), np.append(silence, speech)])
    soundfile.write(tmp_path / "a.wav", voices, rate)
    blocks = np.concatenate(list(AudioFile(tmp_path / "a.wav").blocks(1)))
    np.testing.assert_allclose(blocks, voices.mean(axis=1), atol=1e-4)


@pytest.mark.parametrize(
    ("n_samples", "rate", "message"), [(0, 16000, "holds no sound"), (9, 2, "sampled at 2 Hz")]
)
def test_unusable_audio_is_refused(tmp_path, n_samples, rate, message):
    soundfile.write(tmp_path / "a.wav", np.zeros(n_samples), rate)
    with pytest.raises(InputError, match=message):
        AudioFile(tmp_path / "a.wav")
