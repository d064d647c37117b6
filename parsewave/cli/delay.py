from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from parsewave.cli import options
from parsewave.errors import InputError


def delay(
    recording: Annotated[Path, Argument(help="A recording, or a session's folder.")],
    channel: Annotated[
        str, Option(metavar="NAME", help="The channel that the sound was wired to.")
    ],
    audio: Annotated[Path, Option(metavar="FILE", help="The sound that was played.")],
    start: Annotated[str, Option(metavar="SECONDS|MARKER", help="When it was started.")],
    eeg: options.EegStream = None,
    config: options.ConfigName = None,
    assignments: options.Assignments = None,
) -> None:
    """Measure how long after its marker the sound comes, for run.delay."""
    from parsewave.io.markers import find_cue, list_markers
    from parsewave.io.recording import CLOCK_START
    from parsewave.io.recording_files import open_recording
    from parsewave.io.wired_audio import sound_start
    from parsewave.pipelines.config import load_config

    settings = load_config(config, assignments or (), {"streams.eeg": eeg})
    opened = open_recording(recording, settings.streams)
    if not (found := find_cue(start, 0.0, markers := opened.markers(), CLOCK_START)):
        raise InputError(
            f"{recording} has no marker '{start}'. Its markers: {list_markers(markers)}."
        )
    echo(f"run.delay = {sound_start(opened, channel, audio, found[1]) - found[1]:.4f}")
