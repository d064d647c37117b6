"""--play and --mic through PortAudio and a virtual sound card: PulseAudio's null sink."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.live import lab
from tests.support import parsewave, read_csv, require_program, sets, wait_until


@pytest.fixture
def sound_card():
    """The environment in which the default output is wired to the default input."""
    server = require_program("pulseaudio")
    with tempfile.TemporaryDirectory() as name:
        socket, alsa = Path(name, "socket"), Path(name, ".asoundrc")
        alsa.write_text("pcm.!default { type pulse }\nctl.!default { type pulse }\n")
        environment = os.environ | {"HOME": name, "XDG_RUNTIME_DIR": name}
        modules = [
            "module-null-sink",
            f"module-native-protocol-unix socket={socket} auth-anonymous=1",
        ]
        arguments = [
            server,
            "-n",
            "--exit-idle-time=-1",
            *(f"--load={module}" for module in modules),
        ]
        with subprocess.Popen(arguments, env=environment, stderr=subprocess.DEVNULL) as card:
            wait_until(socket.exists)
            yield environment | {"PULSE_SERVER": f"unix:{socket}"}
            card.terminate()


def test_what_one_session_plays_another_hears_at_the_same_time(sound_card, tmp_path):
    truth = read_csv(lab.STORY / "story_words.csv")
    sound, rate = soundfile.read(lab.STORY / "story.ogg")
    pauses = np.flatnonzero(np.diff(truth.onset) > 0.9) + 1
    cuts, play = [0, *pauses[:2]], []
    for number in (0, 1):
        start, end = truth.onset[cuts[number]] - 0.3, truth.onset[cuts[number + 1]] - 0.3
        part = sound[round(start * rate) : round(end * rate)]
        soundfile.write(tmp_path / f"{number}.flac", np.column_stack([part] * (number + 1)), rate)
        (tmp_path / f"{number}.txt").write_text(
            " ".join(truth.word[cuts[number] : cuts[number + 1]])
        )
        play += ["--play", tmp_path / f"{number}.flac", "--text", tmp_path / f"{number}.txt"]
    (tmp_path / "all.txt").write_text(" ".join(truth.word[: cuts[2]]))
    quick = sets(
        "parser.models=lstm",
        "regression.controls=[]",
        "live.silence_between=0.5",
        "outlet.enabled=false",
        "dashboard.enabled=false",
    )
    listen = ["--mic", "--text", tmp_path / "all.txt", *quick]
    with (
        lab.Amplifier() as amp,
        lab.live(tmp_path / "heard", amp.name, *listen, env=sound_card) as mic,
    ):
        mic.until_printed("Ready")
        with lab.live(tmp_path / "played", amp.name, *play, *quick, env=sound_card) as player:
            played = player.end()
        heard = mic.end()
    assert played.words.word.tolist() == heard.words.word.tolist() == truth.word[: cuts[2]].tolist()
    assert set(played.words.status) == set(heard.words.status) == {"used"}
    assert played.words.segment.tolist() == [1] * cuts[1] + [2] * (cuts[2] - cuts[1])
    late = (
        heard.sent_samples(heard.words["sample"]) - played.sent_samples(played.words["sample"])
    ) / amp.sfreq
    assert abs(np.median(late)) < 0.05


def test_pause_holds_the_sound_and_later_words_keep_their_true_times(sound_card, tmp_path):
    truth = lab.story_table(tmp_path / "words.csv", 16)
    sound, rate = soundfile.read(lab.STORY / "story.ogg")
    soundfile.write(tmp_path / "a.mp3", sound[: round((truth.onset.max() + 0.5) * rate)], rate)
    play = ["--play", tmp_path / "a.mp3", "--words", tmp_path / "words.csv"]
    quick = sets("parser.models=lstm", "regression.controls=[]", "outlet.enabled=false")

    def n_samples():
        return sum(len(chunk.data) for chunk in session.messages("eeg"))

    with (
        lab.Amplifier() as amp,
        lab.live(tmp_path / "a", amp.name, *play, *quick, env=sound_card) as session,
    ):
        session.until(lambda: session.messages("words"))
        session.press("pause")
        enough = n_samples() + 3 * amp.sfreq
        session.until(lambda: n_samples() > enough)
        session.press("start")
        words = session.end().words
    assert (words.word.tolist(), set(words.status)) == (truth.word.tolist(), {"used"})
    slips = np.sort(np.abs(np.diff(words.onset - truth.onset)))
    assert slips[-1] > 1
    assert np.median(slips) < 0.005


def test_a_missing_device_is_named(sound_card, tmp_path):
    run = ["live", "--eeg", "amp", "--mic", *sets("live.device=Scarlett"), "--out", tmp_path / "a"]
    message = parsewave(*run, env=sound_card, status=1).stderr
    assert "no sound input 'Scarlett'" in message
    assert "default" in message.partition("one of:")[2]
