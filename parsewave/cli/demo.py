import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from parsewave.cli.options import Assignments, Speed


def demo(
    speed: Speed = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder.  [default: sessions/demo-TIME]")
    ] = None,
    assignments: Assignments = None,
) -> None:
    """Replay a spoken story with simulated EEG through the whole live graph."""
    from rich.console import Console
    from rich.table import Table

    from parsewave.cli.session_display import conclude, display
    from parsewave.io.files import require_new
    from parsewave.pipelines.config import load_config
    from parsewave.pipelines.demo import PLANTED, simulate_recording
    from parsewave.pipelines.planning import plan_replay
    from parsewave.pipelines.session import run_session
    from parsewave.report.planted import COMPARISON_HEADER, comparison_figure, comparison_row
    from parsewave.report.style import figure_html, figure_style, table_html

    settings = load_config("demo", assignments or (), {"replay.speed": speed})
    out = require_new(out or Path("sessions", time.strftime("demo-%Y%m%d-%H%M%S")))
    with TemporaryDirectory(prefix="parsewave-demo-") as folder:
        recording = Path(folder, "simulated_raw.fif")
        simulate_recording(recording)
        plan = plan_replay(recording, settings, simulated=True)
        with display(plan, opens_browser=True) as watch:
            session = run_session(plan, out, watch)

    opening = {}
    if effects := [effect for effect in PLANTED if effect.target in session.fitted]:
        rows = [comparison_row(session, effect) for effect in effects]
        caption = (
            "The two predictors are correlated and each has its own model, so each wave also "
            "shows some of the other's effect, and of the neighbouring words'."
        )
        with figure_style():
            figure = figure_html(comparison_figure(session, effects), caption)
        opening["Planted and recovered"] = table_html(COMPARISON_HEADER, rows) + figure
        table = Table(*COMPARISON_HEADER, title="Simulated EEG: planted and recovered, per unit")
        for row in rows:
            table.add_row(*row)
        Console(width=110).print(table)
    conclude(session, out, opening)
