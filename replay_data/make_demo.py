"""Remakes the demo's audio and its word table from story.txt.

    python replay_data/make_demo.py speak   # story.ogg; needs piper-tts and huggingface_hub
    python replay_data/make_demo.py time    # story_words.csv; needs parsewave

Run `time` again whenever the audio, the aligner or the bundled rnng changes.
"""

import sys
from pathlib import Path

HERE = Path(__file__).parent
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PAUSE_SECONDS = 0.45


def speak():
    import numpy as np
    import soundfile
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    paths = [hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, VOICE + ".json")]
    voice = PiperVoice.load(*paths)
    rate = voice.config.sample_rate
    with soundfile.SoundFile(HERE / "story.ogg", "w", rate, 1) as file:
        for sentence in voice.synthesize((HERE / "story.txt").read_text("utf-8")):
            file.write(np.zeros(round(PAUSE_SECONDS * rate)))
            file.write(0.7 * sentence.audio_float_array)
        file.write(np.zeros(rate))


def time():
    import parsewave
    from parsewave.io.audio import AudioFile
    from parsewave.io.word_table import read_script

    steps = AudioFile(HERE / "story.ogg").track(read_script(HERE / "story.txt"), "en")
    table = parsewave.metrics(HERE / "story.txt")
    table["onset"] = [word.onset for words in steps for word in words]
    columns = ["word", "onset", "word_class", "rnng_k200_distance", "rnng_k200_surprisal"]
    table[columns].round(4).to_csv(HERE / "story_words.csv", index=False)


if __name__ == "__main__":
    {"speak": speak, "time": time}[sys.argv[1]]()
