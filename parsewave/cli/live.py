from pathlib import Path
from typing import Annotated

from typer import Option

from parsewave.cli import options
from parsewave.errors import InputError


def live(
    out: options.OutFolder,
    eeg: options.EegStream = None,
    markers: options.MarkerStream = None,
    start: Annotated[
        str | None, Option(metavar="MARKER", help="The marker that comes as the sound starts.")
    ] = None,
    words: options.WordTable = None,
    audio: Annotated[
        Path | None, Option(metavar="FILE", help="The sound that another program plays.")
    ] = None,
    play: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Play this. Repeatable, for segments.")
    ] = None,
    mic: Annotated[bool, Option("--mic", help="Take speech from the microphone.")] = False,
    audio_stream: options.AudioStream = None,
    word_stream: options.WordStream = None,
    text: Annotated[
        list[Path] | None, Option(metavar="FILE", help="The script; one for each --play.")
    ] = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Of EEG.  [default: to the story's end]")
    ] = None,
    config: options.ConfigName = None,
    assignments: options.Assignments = None,
) -> None:
    """Run a session with a participant, from an amplifier's LSL stream."""
    from parsewave.io.files import require_new
    from parsewave.pipelines.config import load_config

    given = options.stream_settings(eeg, markers, word_stream, audio_stream)
    given |= {"run.words": words, "run.start": start, "live.duration": duration}
    given |= {"live.mic": mic or None, "live.play": bool(play) or None}
    settings = load_config(
        config, assignments or (), given | _sounds(audio, play or [], text or [])
    )
    require_new(out)

    from parsewave.cli.session_display import conclude, display
    from parsewave.cli.terminal import console
    from parsewave.pipelines.live import plan_live
    from parsewave.pipelines.session import run_session

    console.print("Reading the words, and looking for the streams.")
    plan = plan_live(settings, out)
    for role, stream in plan.streams.items():
        console.print(f"{role}: {stream}")
    with display(plan) as watch:
        session = run_session(plan, out, watch)
    conclude(session, out)


def _sounds(audio: Path | None, played: list[Path], texts: list[Path]) -> dict[str, object]:
    if audio and played:
        raise InputError("--play plays a sound, and --audio names one that is played. Give one.")
    if len(played) <= 1 and len(texts) <= 1:
        return {"run.audio": next(iter(played), audio), "run.text": next(iter(texts), None)}
    if len(texts) not in (0, len(played)):
        raise InputError(f"There are {len(played)} --play files and {len(texts)} --text files.")
    segments = [
        {"name": str(number), "audio": path, "text": texts[number - 1] if texts else None}
        for number, path in enumerate(played, 1)
    ]
    return {"run.segments": segments}
