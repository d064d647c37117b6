from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments, ConfigName, Transcript
from parsewave.errors import InputError


def align(
    audio: Annotated[Path, Argument(help="WAV, FLAC, OGG or MP3.")],
    out: Annotated[Path, Option(metavar="FILE.csv|.TextGrid", help="A new file.")],
    text: Transcript = None,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Find each word's onset in the audio. Without --text, the words are recognised."""
    from parsewave.cli.terminal import console, progress_bar
    from parsewave.io.audio import AudioFile
    from parsewave.io.files import require_new
    from parsewave.io.tables import write_table
    from parsewave.io.word_files import write_textgrid
    from parsewave.io.word_table import read_transcript, word_columns
    from parsewave.pipelines.config import load_config
    from parsewave.speech.words import describe_words

    language = load_config(config, assignments or ()).language
    if require_new(out).suffix.lower() not in (".csv", ".textgrid"):
        raise InputError(f"--out must be a .csv or .TextGrid file, not {out}.")
    sound, script, words = AudioFile(audio), read_transcript(text) if text else None, []
    with progress_bar("Aligning", sound.duration) as advance:
        for timed in sound.track(script, language):
            words += timed
            advance()
    if not words:
        raise InputError(f"No speech is heard in {audio}.")
    if out.suffix.lower() == ".csv":
        write_table(out, word_columns(describe_words(words, language)))
    else:
        write_textgrid(out, words, sound.duration)
    if unheard := [word.text for word in words if not word.onset >= 0]:
        listed = " ".join(unheard[:20]) + " …" * (len(unheard) > 20)
        console.print(
            f"{len(unheard)} words are not heard in the audio, and have no onset: {listed}"
        )
    console.print(f"Wrote {len(words) - len(unheard)} onsets to {out}")
