from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli import options


def replay(
    recording: Annotated[Path, Argument(help="EEG in XDF, or any format that MNE reads.")],
    out: options.OutFolder,
    words: options.WordTable = None,
    audio: Annotated[Path | None, Option(metavar="FILE", help="The sound that was played.")] = None,
    text: options.Transcript = None,
    start: Annotated[
        str | None, Option(metavar="SECONDS|MARKER", help="Where the stimulus begins.")
    ] = None,
    eeg: options.EegStream = None,
    markers: options.MarkerStream = None,
    word_stream: options.WordStream = None,
    audio_stream: options.AudioStream = None,
    speed: options.Speed = None,
    config: options.ConfigName = None,
    assignments: options.Assignments = None,
) -> None:
    """Stream a recording over LSL into the live graph."""
    from parsewave.io.files import require_new
    from parsewave.pipelines.config import load_config

    run = {"run.words": words, "run.audio": audio, "run.text": text, "run.start": start}
    streams = options.stream_settings(eeg, markers, word_stream, audio_stream)
    settings = load_config(config, assignments or (), run | streams | {"replay.speed": speed})
    require_new(out)

    from parsewave.cli.session_display import conclude, display
    from parsewave.pipelines.planning import plan_replay
    from parsewave.pipelines.session import run_session

    plan = plan_replay(recording, settings)
    with display(plan) as watch:
        session = run_session(plan, out, watch)
    conclude(session, out)
