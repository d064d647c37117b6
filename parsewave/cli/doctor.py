from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from parsewave.cli import options


def doctor(
    eeg: options.EegStream = None,
    markers: options.MarkerStream = None,
    audio_stream: options.AudioStream = None,
    word_stream: options.WordStream = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the session will go.")] = Path(),
    config: options.ConfigName = None,
    assignments: options.Assignments = None,
) -> None:
    """Check the streams, the EEG, the disk and the parser's speed."""
    from parsewave.cli.terminal import show_finding
    from parsewave.pipelines.config import load_config
    from parsewave.pipelines.doctor import examine

    given = options.stream_settings(eeg, markers, word_stream, audio_stream)
    has_failed = False
    for finding in examine(load_config(config, assignments or (), given), out):
        show_finding(finding, on_stdout=True)
        has_failed |= finding.level == "failed"
    raise Exit(has_failed)
