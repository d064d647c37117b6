"""What the terminal shows during a session, and after it."""

import math
import os
import sys
import time
import webbrowser
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from parsewave.cli.terminal import console, printable, show_finding
from parsewave.eeg.quality import Finding
from parsewave.errors import ParsewaveError
from parsewave.io.session import Session, failure_text
from parsewave.nodes.graph_state import GraphState
from parsewave.nodes.messages import Plan
from parsewave.pipelines.session import Watch
from parsewave.status import MEANINGS, Status

_LOG_EVERY_SECONDS = 10
_STARTING = "Starting the nodes. The first run compiles the parser, which takes a moment."
_STOPPING = "Stopping: finishing the words already heard. Ctrl-C again skips them."


@contextmanager
def display(plan: Plan, opens_browser: bool = False) -> Iterator[Watch]:
    """A live table on a terminal; a line now and then in a log."""
    with Live(console=console, transient=True, auto_refresh=False) as live:
        yield _Display(plan, live, opens_browser).watch


class _Display:
    def __init__(self, plan: Plan, live: Live, opens_browser: bool) -> None:
        self._plan, self._live, self._opens_browser = plan, live, opens_browser
        self._n_words, self._next_line = len(plan.script), time.monotonic() + _LOG_EVERY_SECONDS
        self._told: set[object] = set()
        self._alerts: list[str] = []

    def watch(self, state: GraphState) -> None:
        self._tell_news(state)
        rows = self._rows(state)
        if console.is_terminal:
            grid = Table.grid(padding=(0, 2))
            for label, share, text in rows:
                grid.add_row(label, ProgressBar(1, share, width=28), text)
            self._live.update(grid if state.started else _STARTING, refresh=True)
        elif time.monotonic() > self._next_line:
            self._next_line += _LOG_EVERY_SECONDS
            line = "; ".join(f"{label} {text}" for label, _, text in rows)
            console.print(line if state.started else _STARTING)

    def _is_news(self, key: object) -> bool:
        is_news = key not in self._told
        self._told.add(key)
        return is_news

    def _tell_news(self, state: GraphState) -> None:
        url, findings = self._plan.dashboard_url, state.of("calibration", "findings", [])
        if url and "dashboard" in state.progress and self._is_news("dashboard"):
            console.print(f"Dashboard: {url}")
            # With no screen, the browser would be a text one, in this terminal.
            has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
            if self._opens_browser and console.is_terminal and has_screen:
                webbrowser.open(url)
        for finding in (Finding(**each) for each in findings):
            if self._is_news(finding):
                show_finding(finding)
        if state.of("calibration", "is_ready") and not state.stopping and self._is_news("ready"):
            then = "Press Start on the dashboard." if state.paused else "The story can begin."
            console.print(f"Ready, and recording. {then}", style="bold green")
        for number, text in state.of("clock", "notices", []):
            if self._is_news(("notice", number)):
                console.print(printable(text), style="yellow")
        for node, count in state.restarts.items():
            if self._is_news((node, count)):
                console.print(f"The {node} node died, and is being restarted.", style="yellow")
        alerts = state.alerts()
        for text in (text for text in alerts if text not in self._alerts):
            console.print(f"WARNING: {printable(text)}", style="bold white on red")
            console.bell()
        self._alerts = alerts
        if state.interrupts and self._is_news("stopping"):
            console.print(_STOPPING)

    def _rows(self, state: GraphState) -> list[tuple[str, float, str]]:
        plan, seconds = self._plan, state.of("clock", "seconds")
        heard, parsed, settled = (state.of(n, "count") for n in ("words", "parser", "regression"))
        total, word = self._n_words or max(heard, 1), printable(state.of("words", "word", ""))
        is_timed = math.isfinite(plan.duration) and (
            not plan.is_live or plan.config["live"]["duration"]
        )
        length = f" of {plan.duration:.0f}" if is_timed else ""
        used = state.of("regression", "statuses", {}).get(Status.USED, 0)
        waits = "; waiting for the cleaning to be fitted" * state.of("calibration", "fitting")
        return [
            (
                "EEG" + " (simulated)" * plan.simulated,
                seconds / plan.duration,
                f"{seconds:.0f}{length} s" + ", paused" * state.paused,
            ),
            ("heard", heard / total, f"{heard}{f' of {total}' * bool(self._n_words)}  {word}"),
            ("parsed", parsed / total, f"{parsed}"),
            ("regressed", settled / total, f"{settled}, {used} used{waits}"),
        ]


def conclude(session: Session, out: Path, opening: dict[str, str] | None = None) -> None:
    """Write the report, account for every word, and end with the status that is deserved."""
    from parsewave.report.session import write_report

    try:
        write_report(session, out / "report.html", opening)
    except OSError:
        (out / "report.html").unlink(missing_ok=True)
        if not session.failures:  # a full disk has been told of, with what to do
            raise
    console.print(f"{len(session.words)} words:")
    for status, count in Counter(session.statuses).most_common():
        console.print(f"{count:7}  {status:18} {MEANINGS[Status(status)]}")
    for name, fit in session.fits.items():
        if fit.problem and session.fitted:
            console.print(f"{name} is not fitted: {fit.problem}.")
    notices = [printable(text) for _, text in session.course.notices] if session.course else []
    if Status.NO_MARKER in session.statuses and notices:
        console.print(f"WARNING: {notices[-1]}", style="bold white on red")
    console.print(f"The record is in {out}. Open {out / 'report.html'}")
    if session.failures:
        raise ParsewaveError(" ".join(failure_text(*each) for each in session.failures.items()))
    if session.interrupted:
        raise typer.Exit(130)
    if not session.fits:
        raise ParsewaveError("No EEG arrived.")
    if not session.fitted:
        name, fit = next(iter(session.fits.items()))
        raise ParsewaveError(f"No target could be fitted. For {name}, {fit.problem}.")
