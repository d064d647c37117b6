from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments, ConfigName, OutFolder, Speed, Transcript


def replay(
    recording: Annotated[Path, Argument(help="EEG in any format that MNE reads.")],
    out: OutFolder,
    words: Annotated[Path | None, Option(metavar="TABLE", help="Words with their onsets.")] = None,
    audio: Annotated[Path | None, Option(metavar="FILE", help="The sound that was played.")] = None,
    text: Transcript = None,
    start: Annotated[
        str | None, Option(metavar="SECONDS|MARKER", help="Where the stimulus begins.")
    ] = None,
    speed: Speed = None,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Stream a recording over LSL into the live graph."""
    from parsewave.io.files import require_new
    from parsewave.pipelines.config import load_config

    run = {"run.words": words, "run.audio": audio, "run.text": text, "run.start": start}
    settings = load_config(config, assignments or (), run | {"replay.speed": speed})
    require_new(out)

    from parsewave.cli.session_display import conclude, run_with_display
    from parsewave.pipelines.planning import plan_replay

    session = run_with_display(plan_replay(recording, settings), out)

    from parsewave.report.session import write_report

    write_report(session, out / "report.html")
    conclude(session, out)
