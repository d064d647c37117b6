"""What the terminal shows during a session, and after it."""

import time
from collections import Counter
from pathlib import Path

import typer
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from parsewave.cli.terminal import console
from parsewave.errors import ParsewaveError
from parsewave.io.session import Session
from parsewave.nodes.launcher import GraphState
from parsewave.nodes.messages import Plan
from parsewave.pipelines.replay import run_session
from parsewave.status import MEANINGS, Status

_LOG_EVERY_SECONDS = 10
_STARTING = "Starting the nodes. The first run compiles the parser, which takes a moment."
_STOPPING = "Stopping: finishing the words already heard. Ctrl-C again skips them."


def run_with_display(plan: Plan, out: Path) -> Session:
    """A live table on a terminal; a line now and then in a log."""
    next_line = time.monotonic() + _LOG_EVERY_SECONDS
    told_of_stop = False
    with Live(console=console, transient=True, auto_refresh=False) as live:

        def watch(state: GraphState) -> None:
            nonlocal next_line, told_of_stop
            if state.interrupts and not told_of_stop:
                told_of_stop = True
                console.print(_STOPPING)
            rows = _rows(plan, state)
            if console.is_terminal:
                grid = Table.grid(padding=(0, 2))
                for label, share, text in rows:
                    grid.add_row(label, ProgressBar(1, share, width=28), text)
                live.update(grid if state.started else _STARTING, refresh=True)
            elif time.monotonic() > next_line:
                next_line += _LOG_EVERY_SECONDS
                line = "; ".join(f"{label} {text}" for label, _, text in rows)
                console.print(line if state.started else _STARTING)

        return run_session(plan, out, watch)


def _rows(plan: Plan, state: GraphState) -> list[tuple[str, float, str]]:
    n_words = sum(len(segment.words) for segment in plan.segments)
    intake, words, parser, fit = (
        state.progress.get(node, {}) for node in ("intake", "words", "parser", "regression")
    )
    seconds = intake.get("seconds", 0)
    heard, parsed, settled = (node.get("count", 0) for node in (words, parser, fit))
    word = "".join(filter(str.isprintable, words.get("word", "")))
    used = f"{fit.get('content', 0)} content and {fit.get('function', 0)} function words used"
    return [
        (
            "EEG" + " (simulated)" * plan.simulated,
            seconds / plan.duration,
            f"{seconds:.0f} of {plan.duration:.0f} s",
        ),
        ("heard", heard / n_words, f"{heard} of {n_words}  {word}"),
        ("parsed", parsed / n_words, f"{parsed}"),
        ("regressed", settled / n_words, f"{settled}, {used}"),
    ]


def conclude(session: Session, out: Path) -> None:
    """Account for every word, and end with the status that the session deserves."""
    console.print(f"{len(session.words)} words:")
    for status, count in Counter(session.statuses).most_common():
        console.print(f"{count:7}  {status:18} {MEANINGS[Status(status)]}")
    for name, fit in session.fits.items():
        if fit.problem and session.fitted:
            console.print(f"{name} is not fitted: {fit.problem}.")
    console.print(f"The record is in {out}. Open {out / 'report.html'}")
    if session.failures:
        failures = (f"The {node} node failed: {why}" for node, why in session.failures.items())
        raise ParsewaveError(" ".join(failures))
    if session.interrupted:
        raise typer.Exit(130)
    if not session.fitted:
        name, fit = next(iter(session.fits.items()))
        raise ParsewaveError(f"No target could be fitted. For {name}, {fit.problem}.")
