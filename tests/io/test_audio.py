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
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    ("n_samples", "rate", "message"), [(0, 16000, "holds no sound"), (9, 2, "sampled at 2 Hz")]
)
def test_unusable_audio_is_refused(tmp_path, n_samples, rate, message):
    soundfile.write(tmp_path / "a.wav", np.zeros(n_samples), rate)
    with pytest.raises(InputError, match=message):
        AudioFile(tmp_path / "a.wav")
